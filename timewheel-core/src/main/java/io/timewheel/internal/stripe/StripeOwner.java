package io.timewheel.internal.stripe;

/** What stripes ask and tell the engine that runs their entries. */
public interface StripeOwner {
  /** Asked under a stripe's lock, so that a shutdown either refuses a task or finds it. */
  boolean acceptsTasks();

  /** As {@link #acceptsTasks}, for a new key. */
  boolean acceptsKeys();

  /** As {@link #acceptsTasks}, for giving a pending entry this deadline. */
  boolean allowsMoveTo(long deadlineNanos);

  /** An entry has been filed in a slot. */
  void onFiled(long deadlineNanos);

  /** An entry with no delay has gone straight to the due queue. */
  void onDue(long nowNanos);

  /** A large slot is to be cascaded from this time on. */
  void onLargeSlot(long cascadeNanos);

  /** An entry has been cancelled, which may be the last that a shutdown waits for. */
  void onCancelled();
}
