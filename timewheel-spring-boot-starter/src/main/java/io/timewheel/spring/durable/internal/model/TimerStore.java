package io.timewheel.spring.durable.internal.model;

import java.util.List;
import java.util.function.Function;

/** The ways to the stored timers, from a caller's thread. */
public interface TimerStore {
  /**
   * Creates or upgrades the tables if it may. Throws if that fails or they are of another format,
   * but not if they are missing: the application may yet create them.
   */
  void prepare();

  /** Throws, with what to do about it, unless the database is usable. */
  void open();

  /** Whether the database has been found usable. */
  boolean isOpen();

  /** Reads in the caller's transaction, if there is one. */
  <T> T read(Function<Rows, T> work);

  /** Joins the caller's transaction or commits, and otherwise throws. */
  <T> T write(Function<Rows, T> work, Runnable afterCommit);

  /** {@link TimerRows#put} as a {@link #write}, in as few round trips as can be. */
  void put(List<Arming> timers, Runnable afterCommit);

  /** Commits whatever becomes of the caller's transaction. */
  <T> T writeApart(Function<Rows, T> work, Runnable afterCommit);

  /**
   * Works in the caller's transaction, even a doomed one, or in one of its own if there is none.
   */
  <T> T onCallersThread(Function<Rows, T> work);

  /** Whether the thread's innermost transaction is a JDBC or JPA one that can write the tables. */
  boolean isInWritableTransaction();

  /** Works in that transaction, which must be about to commit. */
  <T> T justBeforeCommit(Function<Rows, T> work);

  /** Opens the side of the store that delivery uses, or throws with what to do about it. */
  ClaimStore openClaims();

  /** Ends any work that the store does in the background. */
  void close();
}
