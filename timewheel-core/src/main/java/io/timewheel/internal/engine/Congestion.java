package io.timewheel.internal.engine;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Makes the producers of all stripes step aside while the holder of one stripe's lock has lost its
 * processor. With far more producers than processors, it would otherwise wait for each of them to
 * use up a time slice, and so would every thread that needs its stripe.
 */
final class Congestion {
  /**
   * Those who step aside come back one by one, since each that wakes may preempt another holder.
   */
  private static final long SPACING_NANOS = 500_000;

  private static final long LONGEST_PAUSE_NANOS = 100_000_000;

  private volatile @Nullable StripeLock stuck;

  /** An update that is lost in a race only lets two come back together. */
  private volatile long lastReturnNanos = System.nanoTime();

  /** Called by a thread that has waited for a lock for longer than any section lasts. */
  void report(StripeLock lock) {
    stuck = lock;
  }

  /** Called by a producer that holds no lock. Pauses at most once. */
  void stepAside() {
    StripeLock lock = stuck;
    if (lock != null) {
      if (lock.held == StripeLock.FREE) {
        stuck = null;
      } else {
        LockSupport.parkNanos(nextPauseNanos());
      }
    }
  }

  private long nextPauseNanos() {
    long nowNanos = System.nanoTime();
    long pauseNanos =
        Math.min(Math.max(0, lastReturnNanos - nowNanos) + SPACING_NANOS, LONGEST_PAUSE_NANOS);
    lastReturnNanos = nowNanos + pauseNanos;
    return pauseNanos;
  }
}
