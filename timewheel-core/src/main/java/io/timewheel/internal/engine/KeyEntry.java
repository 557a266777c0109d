package io.timewheel.internal.engine;

import static io.timewheel.internal.engine.StripeLock.FREE;

import io.timewheel.internal.wheel.Wheel;
import org.jspecify.annotations.Nullable;

/**
 * The timer of one key, with the key's value. Its stripe's lock decides between touching, removing
 * and expiring, so the map that finds it by key needs no atomic operation of its own.
 *
 * <p>It is <em>vacant</em> until it first gets a value, <em>live</em> while it has one, and then
 * <em>over</em> for good. A live entry stays live after it has fired, until its handler is about to
 * be called: a touch in between arms it again.
 */
public abstract class KeyEntry<K, V> extends Entry implements Runnable {
  /** When {@link #touch} may take effect. */
  public enum Condition {
    ALWAYS,
    IF_ABSENT,
    IF_PRESENT
  }

  /** Why {@link #touch} did nothing; or, for {@link #ADDED}, that there was no earlier value. */
  public enum Outcome {
    ADDED,
    CONDITION_NOT_MET,
    /** The key needs a new entry. */
    OVER,
    OVER_LIMIT,
    SHUT_DOWN
  }

  private volatile @Nullable V value;

  protected KeyEntry(Stripe stripe, K key) {
    super(stripe, key, 0);
  }

  /** Called without the lock when the entry is over, to take it out of the map. */
  protected abstract void forget(K key);

  /** Called without the lock, after {@link #forget}. */
  protected abstract void expired(K key, V value);

  /** Null unless the entry is live. */
  public final @Nullable V value() {
    return value;
  }

  /**
   * Sets the deadline, and the value too unless the new one is null.
   *
   * @return the earlier value, or else an {@link Outcome}
   */
  public final Object touch(
      Condition condition, @Nullable V newValue, long deadlineNanos, long nowNanos) {
    V earlier;
    stripe.lock();
    try {
      earlier = value;
      if (task == null) {
        return Outcome.OVER;
      }
      if (condition == (earlier == null ? Condition.IF_PRESENT : Condition.IF_ABSENT)) {
        return Outcome.CONDITION_NOT_MET;
      }
      boolean held = Wheel.isHeld(this);
      Lifecycle lifecycle = stripe.lifecycle;
      if (held ? !lifecycle.allowsMoveTo(deadlineNanos) : !lifecycle.acceptsKeys()) {
        return Outcome.SHUT_DOWN;
      }
      if (earlier == null && !stripe.takeCreditLocked(nowNanos)) {
        return Outcome.OVER_LIMIT;
      }
      boolean postponed = deadlineNanos > nowNanos && Wheel.postpone(this, deadlineNanos);
      if (!postponed) {
        stripe.placeLocked(this, deadlineNanos, nowNanos);
      }
      if (newValue != null && newValue != earlier) {
        value = newValue;
      }
      if (postponed && earlier != null) {
        return earlier;
      }
    } finally {
      stripe.held = FREE;
    }
    stripe.announce(deadlineNanos, nowNanos);
    return earlier != null ? earlier : Outcome.ADDED;
  }

  /** After {@link Outcome#OVER_LIMIT}: asks the limit again. Returns false if it says no. */
  public final boolean drawCredit(@Nullable V newValue, long nowNanos, boolean again) {
    return stripe.drawCredit(nowNanos, this, newValue, again);
  }

  /** Ends a live entry. Returns its value, which will now never expire; or null if it had none. */
  public final @Nullable V remove() {
    V removed = end(true, Condition.IF_PRESENT);
    stripe.wakeups.departed();
    return removed;
  }

  /** Ends an entry that never got a value. */
  public final void discardIfVacant() {
    end(true, Condition.IF_ABSENT);
  }

  @Override
  @SuppressWarnings("unchecked")
  public final void run() {
    K key = (K) task;
    V last = end(false, Condition.ALWAYS);
    if (key != null && last != null) {
      expired(key, last);
    }
  }

  @Override
  public final Runnable takeTask() {
    return this;
  }

  @Override
  public final void abandon() {
    end(false, Condition.ALWAYS);
  }

  @Override
  public final void failedToRun(Throwable cause, long deadlineNanos) {
    abandon();
  }

  @SuppressWarnings("unchecked")
  private @Nullable V end(boolean evenIfHeld, Condition condition) {
    K key;
    V last;
    stripe.lock();
    try {
      key = (K) task;
      last = value;
      boolean held = Wheel.isHeld(this);
      if (key == null
          || (held && !evenIfHeld)
          || condition == (last == null ? Condition.IF_PRESENT : Condition.IF_ABSENT)) {
        return null;
      }
      task = null;
      value = null;
      if (held) {
        stripe.cancelLocked(this);
      }
    } finally {
      stripe.held = FREE;
    }
    forget(key);
    return last;
  }
}
