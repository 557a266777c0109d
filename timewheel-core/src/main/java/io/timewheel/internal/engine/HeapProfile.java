package io.timewheel.internal.engine;

import java.util.Arrays;

/**
 * For each level of the heap, the most timers that have been seen to fit below it. If timers fill
 * the heap, that number rises from level to level. Not thread-safe.
 */
final class HeapProfile {
  static final int LEVELS = 64;

  /** Fewer new timers than this are chance, however much the heap has grown beside them. */
  private static final long MIN_RISE = 16;

  /** Zero for a level that the heap has not been seen below. */
  private final long[] mostBelow = new long[LEVELS + 1];

  /** The furthest that the number has fallen. A number that swings also sets records by chance. */
  private long swing;

  static int levelOf(long bytes, long maxBytes) {
    return (int) Math.max(0, Math.min(LEVELS, bytes / (maxBytes / LEVELS)));
  }

  void add(long pending, int level) {
    for (int above = Math.min(LEVELS, level + 1);
        above <= LEVELS && mostBelow[above] < pending;
        above++) {
      mostBelow[above] = pending;
    }
    swing = Math.max(swing, most() - pending);
  }

  void clear() {
    Arrays.fill(mostBelow, 0);
    swing = 0;
  }

  long most() {
    return mostBelow[LEVELS];
  }

  long mostBelow(int level) {
    return mostBelow[Math.max(0, level)];
  }

  /**
   * Whether the number has risen by more than chance, and in both halves of the {@code span} levels
   * below {@code top}. Timers that came just before a cache may be seen only after it, but then as
   * a single jump.
   */
  boolean roseSteadilyTo(long pending, int top, int span) {
    long start = mostBelow(top - span);
    long middle = mostBelow(top - span / 2);
    long rise = pending - start;
    // A small share of the timers is blamed only for a large share of the heap.
    long least = span < LEVELS / 4 ? pending / 16 : Math.max(MIN_RISE, swing / 2);
    return start > 0 && rise >= least && Math.min(middle - start, pending - middle) >= rise / 8;
  }
}
