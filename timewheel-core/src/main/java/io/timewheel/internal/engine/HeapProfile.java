package io.timewheel.internal.engine;

import java.util.Arrays;

/**
 * For each level of the heap, the most timers that have been seen to fit below it. If timers fill
 * the heap, that number rises from level to level. Not thread-safe.
 */
final class HeapProfile {
  static final int LEVELS = 64;

  /** For a level that the heap has not been seen below. */
  private static final long UNSEEN = -1;

  private final long[] mostBelow = new long[LEVELS + 1];

  private long swing;

  HeapProfile() {
    clear();
  }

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
    Arrays.fill(mostBelow, UNSEEN);
    swing = 0;
  }

  long most() {
    return mostBelow[LEVELS];
  }

  long mostBelow(int level) {
    return mostBelow[Math.max(0, level)];
  }

  /** The furthest that the number has fallen. A number that swings also sets records by chance. */
  long swing() {
    return swing;
  }

  /**
   * Whether the number has risen by {@code least} over the {@code span} levels below {@code top},
   * and in so many equal parts of them. Timers that came just before a cache, or just after it,
   * show as jumps with nothing between. Of four parts one may be flat, since garbage hides levels.
   */
  boolean roseSteadily(long pending, long least, int top, int span, int parts) {
    long before = mostBelow(top - span);
    long rise = pending - before;
    if (before == UNSEEN || rise < least) {
      return false;
    }
    int flatParts = 0;
    for (int partsLeft = parts - 1; partsLeft >= 0; partsLeft--) {
      long after = partsLeft == 0 ? pending : mostBelow(top - partsLeft * span / parts);
      flatParts += after - before < Math.max(1, rise / parts / 4) ? 1 : 0;
      before = after;
    }
    return flatParts <= parts / 4;
  }
}
