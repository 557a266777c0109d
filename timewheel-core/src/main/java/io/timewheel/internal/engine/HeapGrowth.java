package io.timewheel.internal.engine;

import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.Arrays;

/**
 * Tells a heap that timers have filled from one that a cache has. It keeps, for each level of the
 * heap, the most timers that have been seen to fit below it. If timers fill the heap, that number
 * rises from level to level, however slowly they come. If something else does, it stays flat,
 * however their number swings. Not thread-safe.
 */
final class HeapGrowth {
  private static final int LEVELS = 64;

  /** With a timer for each so many bytes, the timers alone take a twentieth of the heap. */
  private static final long BYTES_PER_TIMER = 1024;

  /** Fewer new timers than this are chance, however much the heap has grown beside them. */
  private static final long MIN_GROWTH = 16;

  private static final long MEMORY_NANOS = MINUTES.toNanos(10);

  /** Zero for a level that the heap has not been seen below. */
  private final long[] mostBelow = new long[LEVELS + 1];

  /** When there were last at least half of the most timers. */
  private long manyAtNanos;

  /** The furthest that the number has fallen. A number that swings also sets records by chance. */
  private long swing;

  void observe(long pending, long usedBytes, long maxBytes, long nowNanos) {
    long most = mostBelow[LEVELS];
    // Timers that have gone say nothing of how many of the next kind fit.
    if (pending < most / 2
        && (areVeryMany(4 * most, maxBytes) || nowNanos - manyAtNanos > MEMORY_NANOS)) {
      Arrays.fill(mostBelow, 0);
      swing = 0;
    }
    swing = Math.max(swing, mostBelow[LEVELS] - pending);
    for (int level = Math.min(LEVELS, levelOf(usedBytes, maxBytes) + 1);
        level <= LEVELS && mostBelow[level] < pending;
        level++) {
      mostBelow[level] = pending;
    }
    if (pending >= mostBelow[LEVELS] / 2) {
      manyAtNanos = nowNanos;
    }
  }

  boolean isDueToTimers(long pending, long liveBytes, long maxBytes) {
    int top = levelOf(liveBytes, maxBytes);
    if (areVeryMany(pending, maxBytes)
        && pending - mostBelow[Math.max(0, top - 1)] >= pending / 128) {
      return true;
    }
    for (int span = 2; span <= top; span *= 2) {
      // A small share of the timers is blamed only for a large share of the heap.
      long least = span < LEVELS / 4 ? pending / 16 : Math.max(MIN_GROWTH, swing / 2);
      if (roseSteadily(mostBelow[top - span], mostBelow[top - span / 2], pending, least)) {
        return true;
      }
    }
    return false;
  }

  /** Timers that came just before a cache may be seen only after it, but then as a single jump. */
  private static boolean roseSteadily(long start, long middle, long end, long least) {
    long rise = end - start;
    return start > 0 && rise >= least && Math.min(middle - start, end - middle) >= rise / 8;
  }

  private static boolean areVeryMany(long pending, long maxBytes) {
    return pending >= maxBytes / BYTES_PER_TIMER;
  }

  private static int levelOf(long bytes, long maxBytes) {
    return (int) Math.max(0, Math.min(LEVELS, bytes / (maxBytes / LEVELS)));
  }
}
