package io.timewheel.internal.stripe;

import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.locks.LockSupport;

/**
 * A lock for sections of nanoseconds to microseconds. Taking it costs one atomic operation, and
 * releasing it none. Not reentrant.
 *
 * <p>Releasing wakes nobody: a waiter spins briefly, and then keeps trying with naps in between. No
 * waiter yields, since on a saturated machine that gives the processor away for a whole round of
 * every busy thread.
 */
class StripeLock extends Padding {
  private static final int SPINS = 128;
  private static final long SHORT_NAP_NANOS = 10_000;
  private static final int SHORT_NAPS = 4;
  private static final long LONG_NAP_NANOS = 500_000;

  /** Not a {@code VarHandle}, which is slow until it is compiled. With few timers it never is. */
  private static final AtomicIntegerFieldUpdater<StripeLock> HELD =
      AtomicIntegerFieldUpdater.newUpdater(StripeLock.class, "held");

  final Backoff backoff;
  private volatile int held;
  private volatile boolean hasWaiter;

  StripeLock(Backoff backoff) {
    this.backoff = backoff;
  }

  final void lock() {
    if (HELD.getAndSet(this, 1) != 0) {
      awaitLock();
    }
  }

  final void unlock() {
    HELD.lazySet(this, 0);
  }

  /** Called, unlocked, between the slices of a long job, so that the job starves nobody. */
  final void letWaiterIn() {
    if (hasWaiter) {
      hasWaiter = false;
      LockSupport.parkNanos(SHORT_NAP_NANOS);
    }
  }

  private void awaitLock() {
    if (!tryLock(SHORT_NAPS, SHORT_NAP_NANOS)) {
      backoff.stalled.incrementAndGet();
      try {
        tryLock(Long.MAX_VALUE, LONG_NAP_NANOS);
      } finally {
        backoff.stalled.decrementAndGet();
      }
    }
  }

  private boolean tryLock(long naps, long napNanos) {
    boolean interrupted = false;
    boolean locked = spin();
    for (long i = 0; i < naps && !locked; i++) {
      hasWaiter = true;
      interrupted |= Thread.interrupted(); // An interrupted thread cannot park.
      LockSupport.parkNanos(napNanos);
      locked = spin();
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return locked;
  }

  private boolean spin() {
    for (int i = 0; i < SPINS; i++) {
      if (held == 0 && HELD.getAndSet(this, 1) == 0) {
        return true;
      }
      Thread.onSpinWait();
    }
    return false;
  }
}
