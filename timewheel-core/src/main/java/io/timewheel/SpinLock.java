package io.timewheel;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * A lock for sections of nanoseconds to microseconds that call no foreign code. Unlocking wakes
 * nobody, which makes it cheaper than a queueing lock. A waiter gives up its processor after a
 * short spin, in case the holder has been preempted. Not reentrant.
 */
@SuppressWarnings("ThreadPriorityCheck") // Yielding helps speed; correctness does not rest on it.
class SpinLock extends Padding {
  private static final int SPINS = 32;
  private static final int YIELDS = 64;
  private static final long NAP_NANOS = 20_000;
  private static final VarHandle HELD = Handles.field(MethodHandles.lookup(), "held", int.class);

  private final AtomicInteger waiters = new AtomicInteger();
  private volatile int held;

  final void lock() {
    if (!tryLock()) {
      contend();
    }
  }

  final void unlock() {
    HELD.setRelease(this, 0);
  }

  /** Called, unlocked, between the slices of a long job, so that the job starves nobody. */
  final void giveWay() {
    for (int i = 0; i < YIELDS && waiters.get() > 0 && held == 0; i++) {
      Thread.yield();
    }
  }

  private boolean tryLock() {
    return (int) HELD.getAndSetAcquire(this, 1) == 0;
  }

  private void contend() {
    waiters.incrementAndGet();
    for (long attempt = 0; held != 0 || !tryLock(); attempt++) {
      if (attempt < SPINS) {
        Thread.onSpinWait();
      } else if (attempt < SPINS + YIELDS) {
        Thread.yield();
      } else {
        LockSupport.parkNanos(NAP_NANOS);
      }
    }
    waiters.decrementAndGet();
  }
}
