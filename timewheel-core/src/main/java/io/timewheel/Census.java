package io.timewheel;

import static io.timewheel.Geometry.OVERFLOW;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Adds up the slots of several wheels as one wheel of 256 + 4 x 64 slots. Nodes that were handed
 * down ahead of time count in the far slot that they came from, until that slot opens.
 */
final class Census {
  private record Count(int level, long start, int size) {}

  private final List<Count> counts = new ArrayList<>();

  void count(Wheel wheel) {
    wheel.forEachOccupied(b -> counts.add(new Count(b.level, b.start, b.size)));
  }

  /** The clock's tick, or an earlier one if a slot that should have opened is still occupied. */
  long cursor(long clockTick) {
    return counts.stream().mapToLong(Count::start).reduce(clockTick, Math::min);
  }

  /** Counts by level and slot. The overflow is a last level with a single slot. */
  long[][] slots(long cursor) {
    long[][] slots = new long[OVERFLOW + 1][];
    Arrays.setAll(slots, level -> new long[level == OVERFLOW ? 1 : Geometry.slotCount(level)]);
    for (Count count : counts) {
      int level = shownLevel(count.level, count.start, cursor);
      slots[level][shownSlot(level, count.start)] += count.size;
    }
    return slots;
  }

  static boolean isShownIn(Bucket bucket, int level, int slot, long cursor) {
    return shownLevel(bucket.level, bucket.start, cursor) == level
        && shownSlot(level, bucket.start) == slot;
  }

  private static int shownLevel(int level, long start, long cursor) {
    return Math.max(level, Geometry.levelFor(start, cursor));
  }

  private static int shownSlot(int level, long start) {
    return level == OVERFLOW ? 0 : Geometry.slotIndex(level, start);
  }
}
