package io.timewheel.internal.engine;

import static io.timewheel.internal.engine.HeapProfile.LEVELS;
import static java.util.concurrent.TimeUnit.MINUTES;

/**
 * Says whether the number of timers explains how full the heap is. It does if it set records as the
 * heap grew, however slowly, or if a quarter of the heap filled during one climb of that number.
 * Not thread-safe.
 */
final class HeapGrowth {
  /** So few timers fill a heap only if their tasks are very large. */
  static final long FEW = 1000;

  /** Fewer than this are blamed only for data that is seen. */
  static final long DOZENS = 50;

  /** Fewer new timers than this are chance, however much the heap has grown beside them. */
  private static final long MIN_RISE = 16;

  /** A rise is steady if it shows in so many parts of the heap's growth. */
  private static final int PARTS = 4;

  /** With a timer for each so many bytes, the timers alone take a twentieth of the heap. */
  private static final long BYTES_PER_TIMER = 1024;

  private static final long MEMORY_NANOS = MINUTES.toNanos(10);

  private final HeapProfile records = new HeapProfile();

  /** When there were last at least half of the most timers. */
  private long manyAtNanos;

  /** Since the number last fell. Large tasks can fill the heap far below a record of small ones. */
  private final HeapProfile climb = new HeapProfile();

  private long climbStart;

  void observe(long pending, long usedBytes, long maxBytes, long nowNanos) {
    long most = records.most();
    // Timers that have gone say nothing of how many of the next kind fit.
    if (pending < most / 2
        && (areVeryMany(4 * most, maxBytes) || nowNanos - manyAtNanos > MEMORY_NANOS)) {
      records.clear();
    }
    if (climb.most() - pending > (climb.most() - climbStart) / 8) {
      climb.clear();
      climbStart = pending;
    }
    int level = HeapProfile.levelOf(usedBytes, maxBytes);
    records.add(pending, level);
    climb.add(pending, level);
    if (pending >= records.most() / 2) {
      manyAtNanos = nowNanos;
    }
  }

  void forgetIfNearlyAllHaveGone(long pending) {
    if (pending < records.most() / 4) {
      records.clear();
    }
  }

  /** Whether there are many, and their number has risen with the heap by more than chance. */
  boolean keptStep(long pending, long liveBytes, long maxBytes) {
    if (pending < FEW) {
      return false;
    }
    int top = HeapProfile.levelOf(liveBytes, maxBytes);
    if (areVeryMany(pending, maxBytes) && pending - records.mostBelow(top - 1) >= pending / 128) {
      return true;
    }
    // A small share of the heap is blamed only on many timers, of which a good share are new.
    for (int span = 2; span <= LEVELS / 8; span *= 2) {
      if (records.roseSteadily(pending, pending / 16, top, span, 2)) {
        return true;
      }
    }
    for (int span = LEVELS / 4; span <= LEVELS / 2; span += PARTS) {
      // 32 for a quarter of the heap, and 16 for half.
      long least = MIN_RISE * (LEVELS / 2) / span;
      if (records.roseSteadily(pending, Math.max(least, records.swing() / 2), top, span, PARTS)
          || climb.roseSteadily(pending, Math.max(least, climb.swing() / 2), top, span, PARTS)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Whether it has risen by enough tasks of this size to account for a quarter of the heap's last
   * growth. The peaks of a number that swings count in its troughs too.
   */
  boolean roseByEnoughOf(long taskBytes, long pending, long liveBytes, long maxBytes) {
    int top = HeapProfile.levelOf(liveBytes, maxBytes);
    for (int span = LEVELS / 8; span <= top; span += PARTS) {
      long least = Math.max(PARTS, maxBytes / LEVELS * span / 4 / taskBytes);
      if (pending >= least
          && (records.roseSteadily(records.most(), least, top, span, 2)
              || climb.roseSteadily(pending, least, top, span, PARTS))) {
        return true;
      }
    }
    return false;
  }

  /**
   * Whether it has risen all through the heap's last growth, by more than it has swung, and to more
   * than a few dozen before that growth was over.
   */
  boolean roseBeyondChance(long pending, long liveBytes, long maxBytes) {
    int top = HeapProfile.levelOf(liveBytes, maxBytes);
    if (Math.min(pending, records.mostBelow(top - 1)) < DOZENS) {
      return false;
    }
    long leastOfRecords = Math.max(MIN_RISE, records.swing());
    long leastOfClimb = Math.max(2 * MIN_RISE, climb.swing());
    for (int span = LEVELS / 8; span <= top; span += PARTS) {
      // Garbage alone can fill a small part of the heap during one climb.
      if (records.roseSteadily(records.most(), leastOfRecords, top, span, PARTS)
          || (span >= LEVELS / 4 && climb.roseSteadily(pending, leastOfClimb, top, span, PARTS))) {
        return true;
      }
    }
    return false;
  }

  /** Whether it has risen by enough tasks of any size. */
  boolean roseAtAll(long pending, long liveBytes, long maxBytes) {
    return roseByEnoughOf(Long.MAX_VALUE, pending, liveBytes, maxBytes);
  }

  private static boolean areVeryMany(long pending, long maxBytes) {
    return pending >= maxBytes / BYTES_PER_TIMER;
  }
}
