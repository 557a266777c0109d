package io.timewheel.internal.engine;

import static io.timewheel.internal.engine.StripeLock.FREE;

import io.timewheel.internal.wheel.Node;
import io.timewheel.internal.wheel.Wheel;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A timer of an {@link Engine}. It stays in one stripe for life, and that stripe's lock guards its
 * fields. Each operation here takes the lock, and wakes whoever must know afterwards.
 *
 * <pre>
 *            arm                its tick expires       a runner takes it       fire
 * not held -------&gt; FILED ----------------------&gt; DUE -----------------&gt; RESERVED -----&gt; not held
 *     |                                            ^
 *     +----------- arm, with no delay -------------+
 * </pre>
 *
 * <p>In the three states in capitals the wheel holds the entry. It can then be moved, which makes
 * it filed or due again, or cancelled, which makes it not held. Whoever ends the hold, by firing or
 * by cancelling, has won. An entry is reserved for as long as its runner is in {@link
 * RunHooks#before}.
 */
public abstract class Entry extends Node {
  final Stripe stripe;

  /** Null once the timer is over, so that a kept handle retains nothing. */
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
  public void abandon() {}

  /**
   * Called when the entry has fired for this deadline, but its task has not started or has thrown.
   */
  public void failedToRun(Throwable cause, long deadlineNanos) {}

  @Override
  protected final boolean warmUp() {
    Object current = task;
    return current != null && current.getClass() == Object.class;
  }

  /** Puts a new entry in the wheel, unless the run state or the limit forbids it. */
  public final Admission arm(long nowNanos) {
    long deadlineNanos = Wheel.deadlineOf(this);
    stripe.congestion.stepAside();
    boolean placed = false;
    for (boolean again = false; !placed; again = true) {
      stripe.lock();
      try {
        if (!stripe.lifecycle.acceptsTasks()) {
          return Admission.SHUT_DOWN;
        }
        if (stripe.takeCreditLocked(nowNanos)) {
          stripe.placeLocked(this, deadlineNanos, nowNanos);
          placed = true;
        }
      } finally {
        stripe.held = FREE;
      }
      if (!placed && !stripe.drawCredit(nowNanos, this, null, again)) {
        return Admission.OVER_LIMIT;
      }
    }
    stripe.announce(deadlineNanos, nowNanos);
    return Admission.ACCEPTED;
  }

  /** Gives a held entry a new deadline, this long from now. Returns false if it could not. */
  protected final boolean moveBy(long delayNanos) {
    long nowNanos = stripe.clock.nowNanos();
    long deadlineNanos = EngineClock.after(nowNanos, delayNanos);
    stripe.lock();
    try {
      if (!Wheel.isHeld(this) || !stripe.lifecycle.allowsMoveTo(deadlineNanos)) {
        return false;
      }
      if (deadlineNanos > nowNanos && Wheel.postpone(this, deadlineNanos)) {
        return true;
      }
      stripe.placeLocked(this, deadlineNanos, nowNanos);
    } finally {
      stripe.held = FREE;
    }
    stripe.announce(deadlineNanos, nowNanos);
    return true;
  }

  public final long deadlineNanos() {
    stripe.lock();
    try {
      return Wheel.deadlineOf(this);
    } finally {
      stripe.held = FREE;
    }
  }

  /** As {@link #deadlineNanos}, for the thread that runs the entry or one that holds its lock. */
  public final long deadlineNanosUnlocked() {
    return Wheel.deadlineOf(this);
  }

  /** Fires a reserved entry. Returns false if it has been cancelled or moved meanwhile. */
  final boolean fire(long nowNanos) {
    stripe.lock();
    try {
      if (!Wheel.isReserved(this)) {
        return false;
      }
      stripe.fireLocked(this, nowNanos);
      return true;
    } finally {
      stripe.held = FREE;
    }
  }

  /** Takes the entry out of the wheel if it is reserved and matches. Returns whether it did. */
  final boolean evictIfReserved(Predicate<Entry> filter) {
    stripe.lock();
    try {
      if (!Wheel.isReserved(this) || !filter.test(this)) {
        return false;
      }
      stripe.cancelLocked(this);
      return true;
    } finally {
      stripe.held = FREE;
    }
  }
}
