package io.timewheel.internal.engine;

import static io.timewheel.internal.wheel.Geometry.NEVER;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * For each stripe, a time that none of its work comes before. A stripe writes its own under its
 * lock, and any thread reads them all without one. They lie side by side, so that reading them does
 * not touch the cache lines that producers write.
 *
 * <p>A bound is lowered before the work is added, and raised only by a thread that has looked at
 * the wheel. So it can be too early, after a cancel, but never too late.
 */
final class Bounds {
  private final AtomicLongArray nanos;

  /** A bit for each stripe that has ever had a bound. A small application uses one or two. */
  private volatile long used;

  Bounds(int stripes) {
    long[] never = new long[stripes];
    Arrays.fill(never, NEVER);
    nanos = new AtomicLongArray(never);
  }

  long get(int stripe) {
    return nanos.get(stripe);
  }

  /** A volatile write, which a thread that is about to sleep is sure to see or to be woken for. */
  void set(int stripe, long value) {
    if ((used & 1L << stripe) == 0) {
      markUsed(stripe);
    }
    nanos.set(stripe, value);
  }

  /** Cheaper than {@link #set}: a reader that still sees the old value only looks in vain. */
  void raise(int stripe, long value) {
    nanos.setOpaque(stripe, value);
  }

  /** The stripes that may have a bound, as bits. */
  long used() {
    return used;
  }

  long min() {
    return minOf(used);
  }

  long minExcept(int stripe) {
    return minOf(used & ~(1L << stripe));
  }

  int indexOfMin() {
    int best = 0;
    long min = NEVER;
    for (long rest = used; rest != 0; rest &= rest - 1) {
      int stripe = Long.numberOfTrailingZeros(rest);
      long value = nanos.get(stripe);
      if (value < min) {
        min = value;
        best = stripe;
      }
    }
    return best;
  }

  private long minOf(long stripes) {
    long min = NEVER;
    for (long rest = stripes; rest != 0; rest &= rest - 1) {
      min = Math.min(min, nanos.get(Long.numberOfTrailingZeros(rest)));
    }
    return min;
  }

  private synchronized void markUsed(int stripe) {
    used |= 1L << stripe;
  }
}
