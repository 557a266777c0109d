package io.timewheel.internal.engine;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.LockSupport;

/**
 * A lock for sections of nanoseconds to microseconds. Taking it costs one atomic operation, and
 * releasing it none. Not reentrant.
 *
 * <p>It is released by a write and not by a call, since a thread whose stack has just overflowed
 * cannot make one:
 *
 * <pre>{@code
 * stripe.lock();
 * try {
 *   ...
 * } finally {
 *   stripe.held = FREE;
 * }
 * }</pre>
 *
 * <p>So releasing wakes nobody. A waiter spins briefly, and then keeps trying with naps in between.
 * No waiter yields: on a saturated machine that gives the processor away for a whole round of every
 * busy thread.
 */
class StripeLock extends Padding {
  static final int FREE = 0;

  private static final int SPINS = 128;
  private static final long FIRST_NAP_NANOS = 10_000;
  private static final long LONGEST_NAP_NANOS = 2_000_000;

  /** A waiter whose naps have grown this long takes the holder to have lost its processor. */
  private static final long STUCK_NAP_NANOS = 500_000;

  private static final VarHandle HELD = heldHandle();

  final Congestion congestion;
  private volatile boolean wanted;
  volatile int held;

  StripeLock(Congestion congestion) {
    this.congestion = congestion;
  }

  final void lock() {
    if (!tryLock()) {
      contend();
    }
  }

  /** Called, unlocked, between the slices of a long job, so that the job starves nobody. */
  final void giveWay() {
    if (wanted) {
      wanted = false;
      LockSupport.parkNanos(FIRST_NAP_NANOS);
    }
  }

  private boolean tryLock() {
    return (int) HELD.getAndSetAcquire(this, 1) == FREE;
  }

  private void contend() {
    long napNanos = FIRST_NAP_NANOS;

    while (!spin()) {
      wanted = true;
      if (napNanos > STUCK_NAP_NANOS) {
        congestion.report(this);
      }
      Setbacks.nap(napNanos);
      napNanos = Math.min(4 * napNanos, LONGEST_NAP_NANOS);
    }
  }

  private boolean spin() {
    for (int i = 0; i < SPINS; i++) {
      if (held == FREE && tryLock()) {
        return true;
      }
      Thread.onSpinWait();
    }
    return false;
  }

  private static VarHandle heldHandle() {
    try {
      return MethodHandles.lookup().findVarHandle(StripeLock.class, "held", int.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("held", e);
    }
  }
}
