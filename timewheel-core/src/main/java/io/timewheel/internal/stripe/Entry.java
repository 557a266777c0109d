package io.timewheel.internal.stripe;

import io.timewheel.internal.wheel.Node;
import io.timewheel.internal.wheel.Wheel;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A timer. It stays in one stripe for life, and that stripe's lock guards its fields. Each
 * operation takes the lock, and afterwards wakes whoever must know.
 *
 * <pre>
 *            arm                its tick expires       a worker takes it       fire
 * not held -------&gt; FILED ----------------------&gt; DUE -----------------&gt; RESERVED -----&gt; not held
 *     |                                            ^
 *     +----------- arm, with no delay -------------+
 * </pre>
 *
 * <p>In the three states in capitals the wheel <em>holds</em> the entry. It can then be moved,
 * which makes it filed or due again, or cancelled. Whoever ends the hold, by firing or by
 * cancelling, has won. A tick expires at its first deadline, so an entry can be in the due queue
 * for part of a tick before its own; a series among few entries waits there all along. None is
 * reserved early, and one stays reserved for as long as the scheduler is paused.
 */
public abstract class Entry extends Node {
  final Stripe stripe;

  /**
   * The task, or a key. A task is cleared once it is over, so that a kept handle retains nothing.
   */
  @Nullable Object task;

  Entry(Stripe stripe, Object task, long deadlineNanos) {
    super(deadlineNanos);
    this.stripe = stripe;
    this.task = task;
  }

  /** What reports call the entry. It never reveals the task's data. */
  public abstract String name();

  /** Called once, without the lock, by whoever has fired or evicted the entry. */
  public abstract Runnable takeTask();

  /** Called without the lock when a shutdown has evicted the entry, which will never run. */
  public void onEvicted() {}

  /**
   * Called when the entry has fired for this deadline, but its task has not started or has thrown.
   */
  public void onFailedToRun(Throwable cause, long deadlineNanos) {}

  /** Puts a new entry in the wheel, unless the run state or the limit forbids it. */
  public final Admission arm(long nowNanos) {
    long deadlineNanos = Wheel.deadlineOf(this);
    stripe.backoff.pauseIfStalled();
    stripe.lock();
    try {
      if (!isAcceptedBy(stripe.owner)) {
        return Admission.SHUT_DOWN;
      }
      if (!stripe.admitLocked()) {
        return Admission.OVER_LIMIT;
      }
      stripe.placeLocked(this, deadlineNanos, nowNanos);
    } finally {
      stripe.unlock();
    }
    stripe.announce(deadlineNanos, nowNanos);
    return Admission.ACCEPTED;
  }

  /** Gives a held entry a new deadline, this long from now. Returns false if it could not. */
  public final boolean moveBy(long delayNanos) {
    long nowNanos = stripe.clock.nowNanos();
    long deadlineNanos = EngineClock.after(nowNanos, delayNanos);
    boolean announce;
    stripe.lock();
    try {
      if (!Wheel.isHeld(this) || !stripe.owner.allowsMoveTo(deadlineNanos)) {
        return false;
      }
      announce = stripe.moveLocked(this, deadlineNanos, nowNanos);
    } finally {
      stripe.unlock();
    }
    if (announce) {
      stripe.announce(deadlineNanos, nowNanos);
    }
    return true;
  }

  public final long deadlineNanos() {
    stripe.lock();
    try {
      return Wheel.deadlineOf(this);
    } finally {
      stripe.unlock();
    }
  }

  /** As {@link #deadlineNanos}, for the thread that runs the entry or one that holds its lock. */
  public final long deadlineNanosUnlocked() {
    return Wheel.deadlineOf(this);
  }

  /** Fires a reserved entry. Returns false if it has been cancelled or moved meanwhile. */
  public final boolean fire(long nowNanos) {
    stripe.lock();
    try {
      if (!Wheel.isReserved(this)) {
        return false;
      }
      stripe.fireLocked(this, nowNanos);
      return true;
    } finally {
      stripe.unlock();
    }
  }

  /** Takes the entry out of the wheel if it is reserved and matches. Returns whether it did. */
  public final boolean evictIfReserved(Predicate<Entry> filter) {
    stripe.lock();
    try {
      if (!Wheel.isReserved(this) || !filter.test(this)) {
        return false;
      }
      stripe.wheel.remove(this);
      return true;
    } finally {
      stripe.unlock();
    }
  }

  /** The task, or null once the timer is over. */
  protected final @Nullable Object peekTask() {
    return task;
  }

  @Override
  protected final boolean prefetch() {
    Object current = task;
    return current != null && current.getClass() == Object.class; // Only the read matters.
  }

  /** Whether the entry is armed again after each run. */
  protected boolean repeats() {
    return false;
  }

  boolean isAcceptedBy(StripeOwner owner) {
    return owner.acceptsTasks();
  }
}
