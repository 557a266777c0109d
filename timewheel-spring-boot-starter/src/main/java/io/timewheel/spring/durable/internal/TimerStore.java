package io.timewheel.spring.durable.internal;

import io.timewheel.spring.durable.DurableTimer;
import io.timewheel.spring.durable.DurableTimers;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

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

  /** Throws, with what to do about it, unless the database is usable. */
  void open();

  /** Whether the database has been found usable. */
  boolean isOpen();

  /**
   * Stores timers of one name and different keys. One that is stored gets a fresh set of attempts.
   */
  void put(List<Arming> timers, Runnable afterCommit);

  /** Stores a timer unless there is one that has not been cancelled, and returns whether it did. */
  boolean putIfAbsent(Arming timer, Runnable afterCommit);

  /**
   * Makes a timer recur. A stored one keeps its time if its recurrence is the same, or it owes a
   * run.
   */
  void putRecurring(Arming first, String recurrence, Instant now, Runnable afterCommit);

  /** The same in a transaction of its own. Returns the recurrence that was stored, if any. */
  Optional<String> declare(Arming first, String recurrence, Instant now, Runnable afterCommit);

  /** The state of a timer, without locking it. */
  Optional<TimerState> find(TimerId id);

  /** The timers that follow {@code after} in the order of due time and key. */
  List<DurableTimer> list(
      String name, List<Status> statuses, @Nullable DurableTimer after, int limit);

  /** Returns whether a timer that no instance held was deleted. A claimed one is marked instead. */
  boolean cancel(TimerId id, Runnable afterCommit);

  /** Makes a parked timer due, and returns whether there was one. */
  boolean retry(TimerId id, Instant dueAt, Runnable afterCommit);

  /** Makes the parked timers of a name due, and returns their number. */
  int retryAll(String name, Instant dueAt, Runnable afterCommit);

  /** The first keys, in order, of the parked timers of a name. */
  List<String> parked(String name, int limit);

  /** Counts the timers of each name, less the declared schedules that are not handled here. */
  SortedMap<String, DurableTimers.Counts> counts(Instant now, Set<String> handled);

  /** Takes or ends claims in the caller's transaction, or in one of its own if there is none. */
  <T> T onCallersThread(Function<ClaimStore.Transaction, T> work);

  /** Opens the side of the store that delivery uses, or throws with what to do about it. */
  ClaimStore openClaims();

  /** Ends any work that the store does in the background. */
  void close();
}
