package io.timewheel.internal.engine;

/** Whom a stripe tells when it has work that a sleeping thread may not know of. */
interface Wakeups {
  /** An entry has been filed in the wheel. */
  void filed(long deadlineNanos);

  /** An entry has gone straight to the due queue. */
  void due(long nowNanos);

  /** A large slot is to be cascaded from this time on. */
  void cascadeFrom(long nanos);

  /** An entry has left in some other way than by running on one of the engine's threads. */
  void departed();
}
