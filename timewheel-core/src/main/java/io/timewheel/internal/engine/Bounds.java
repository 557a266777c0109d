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
    nanos.set(stripe, value);
  }

  /** Cheaper than {@link #set}: a reader that still sees the old value only looks in vain. */
  void raise(int stripe, long value) {
    nanos.setOpaque(stripe, value);
  }

  long min() {
    long min = NEVER;
    for (int i = 0; i < nanos.length(); i++) {
      min = Math.min(min, nanos.get(i));
    }
    return min;
  }

  int indexOfMin() {
    int best = 0;
    long min = NEVER;
    for (int i = 0; i < nanos.length(); i++) {
      long value = nanos.get(i);
      if (value < min) {
        min = value;
        best = i;
      }
    }
    return best;
  }
}
