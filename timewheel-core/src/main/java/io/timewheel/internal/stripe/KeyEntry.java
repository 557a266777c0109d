package io.timewheel.internal.stripe;

import static java.util.Objects.requireNonNull;

import io.timewheel.internal.wheel.Wheel;
import org.jspecify.annotations.Nullable;

/**
 * The timer of one key, with the key's value. It is <em>live</em> until its deadline, and only a
 * live one can be moved. After that it just waits for a worker, and the key needs a new entry.
 */
public abstract class KeyEntry<K, V> extends Entry {
  /** Null once it has been removed. */
  private volatile @Nullable V value;

  protected KeyEntry(Stripe stripe, K key, V value, long deadlineNanos) {
    super(stripe, key, deadlineNanos);
    this.value = value;
  }

  /** What {@link #touch} throws if a shutdown will not wait until the new deadline. */
  protected abstract RuntimeException refusal();

  @SuppressWarnings("unchecked") // The key takes the place of a task, and is never cleared.
  public final K key() {
    return (K) requireNonNull(task);
  }

  /** The value, whether or not the entry is still live. */
  public final @Nullable V value() {
    return value;
  }

  /** The value while the entry is live. Once this has returned null, no touch can succeed. */
  public final @Nullable V liveValue(long nowNanos) {
    V current = value;
    if (Wheel.deadlineOf(this) > nowNanos) {
      return current;
    }
    stripe.lock();
    try {
      return stripe.hasPassedLocked(Wheel.deadlineOf(this), nowNanos) ? null : value;
    } finally {
      stripe.unlock();
    }
  }

  /**
   * Gives a live entry a new deadline, and a new value unless that is null.
   *
   * @return the value that it had; or null if it is not live, and nothing has changed
   */
  public final @Nullable V touch(@Nullable V newValue, long delayNanos, long nowNanos) {
    long deadlineNanos = EngineClock.after(nowNanos, delayNanos);
    V earlier;
    boolean allowed;
    boolean announce = false;
    stripe.lock();
    try {
      if (!Wheel.isHeld(this) || stripe.hasPassedLocked(Wheel.deadlineOf(this), nowNanos)) {
        return null;
      }
      earlier = value;
      allowed = stripe.owner.allowsMoveTo(deadlineNanos);
      if (allowed) {
        announce = stripe.moveLocked(this, deadlineNanos, nowNanos);
        if (newValue != null) {
          value = newValue;
        }
      }
    } finally {
      stripe.unlock();
    }
    if (!allowed) {
      throw refusal();
    }
    if (announce) {
      stripe.announce(deadlineNanos, nowNanos);
    }
    return earlier;
  }

  /** Drops the value, and takes the entry out of the wheel unless it has fired. */
  public final void cancel() {
    stripe.lock();
    try {
      value = null;
      if (Wheel.isHeld(this)) {
        stripe.wheel.remove(this);
      }
    } finally {
      stripe.unlock();
    }
    stripe.owner.onCancelled();
  }

  @Override
  final boolean isAcceptedBy(StripeOwner owner) {
    return owner.acceptsKeys();
  }
}
