package io.timewheel.internal.engine;

import static java.util.concurrent.TimeUnit.MINUTES;

/**
 * Tells a heap that timers have filled from one that a cache has. Timers are taken for the cause if
 * there are very many, or if they and the heap have grown together since their number was last
 * steady. Not thread-safe.
 */
final class HeapGrowth {
  /** With a timer for each so many bytes, the timers alone take a twentieth of the heap. */
  private static final long BYTES_PER_TIMER = 1024;

  private static final long MIN_GROWTH_BYTES = 2 << 20;
  private static final long STEADY_NANOS = MINUTES.toNanos(1);

  private long steadyPending = Long.MAX_VALUE;

  /** The least that the heap has held since. */
  private long steadyBytes;

  private long reviewedPending;
  private long reviewedNanos;

  void forget() {
    steadyPending = Long.MAX_VALUE;
  }

  /** While timers are being refused, their number only seems steady. */
  void observe(long pending, long usedBytes, long nowNanos, boolean refusing) {
    boolean first = steadyPending == Long.MAX_VALUE;
    if (first || nowNanos - reviewedNanos > STEADY_NANOS) {
      if (first || !(refusing || hasGrown(reviewedPending, pending))) {
        steadyPending = pending;
        steadyBytes = usedBytes;
      }
      reviewedPending = pending;
      reviewedNanos = nowNanos;
    }
    steadyPending = Math.min(steadyPending, pending);
    steadyBytes = Math.min(steadyBytes, usedBytes);
  }

  boolean isDueToTimers(long pending, long liveBytes, long maxBytes) {
    return pending >= maxBytes / BYTES_PER_TIMER
        || (hasGrown(steadyPending, pending) && liveBytes - steadyBytes >= MIN_GROWTH_BYTES);
  }

  private static boolean hasGrown(long before, long now) {
    return now - before >= before / 16;
  }
}
