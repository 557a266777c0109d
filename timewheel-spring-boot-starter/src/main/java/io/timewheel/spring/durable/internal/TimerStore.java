package io.timewheel.spring.durable.internal;

import io.timewheel.spring.durable.DurableTimers;
import java.time.Instant;
import java.util.List;
import java.util.SortedMap;

/**
 * What callers do to the stored timers. A write joins the caller's transaction or is committed, and
 * otherwise throws. The store reads no clock: every time is an argument.
 */
public interface TimerStore {
  /**
   * Creates or upgrades the tables if it may. Throws only if the application evidently means to use
   * them and cannot, since it may have the dependencies for reasons of its own.
   */
  void prepare();

  /** Whether the database has been found usable. */
  boolean isOpen();

  /** Stores a timer, or gives the stored one this time and payload and a fresh set of attempts. */
  void put(TimerId id, Instant dueAt, byte[] payload, Runnable afterCommit);

  /** Returns whether a timer that no instance held was deleted. A claimed one is marked instead. */
  boolean cancel(TimerId id);

  /** Makes a parked timer due, and returns whether there was one. */
  boolean retry(TimerId id, Instant dueAt, Runnable afterCommit);

  /** Makes the parked timers of a name due, and returns their number. */
  int retryAll(String name, Instant dueAt, Runnable afterCommit);

  /** The first keys, in order, of the parked timers of a name. */
  List<String> parked(String name, int limit);

  /** Counts the timers of each name. */
  SortedMap<String, DurableTimers.Counts> counts(Instant now);

  /** Opens the side of the store that delivery uses, or throws with what to do about it. */
  ClaimStore openClaims();

  /** Ends any work that the store does in the background. */
  void close();
}
