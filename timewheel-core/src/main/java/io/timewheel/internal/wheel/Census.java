package io.timewheel.internal.wheel;

import static io.timewheel.internal.wheel.Geometry.OVERFLOW;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Adds up the slots of several wheels as one wheel of 256 + 4 x 64 slots. Nodes that were handed
 * down ahead of time count in the far slot that they came from, until that slot opens.
 */
public final class Census {
  private record Count(int level, long start, int size) {}

  private final List<Count> counts = new ArrayList<>();

  /** Adds a wheel's slots, and returns the number of nodes in them. */
  public long count(Wheel wheel) {
    long filed = 0;
    for (Bucket slot : wheel.occupiedSlots()) {
      if (slot.size > 0) {
        counts.add(new Count(slot.level, slot.start, slot.size));
        filed += slot.size;
      }
    }
    return filed;
  }

  /** The clock's tick, or an earlier one if a slot that should have opened is still occupied. */
  public long cursorTick(long clockTick) {
    return counts.stream().mapToLong(Count::start).reduce(clockTick, Math::min);
  }

  /** Counts by level and slot. The overflow is a last level with a single slot. */
  public long[][] slots(long cursorTick) {
    long[][] slots = new long[OVERFLOW + 1][];
    Arrays.setAll(slots, level -> new long[level == OVERFLOW ? 1 : Geometry.slotCount(level)]);
    for (Count count : counts) {
      int level = shownLevel(count.level, count.start, cursorTick);
      slots[level][shownSlot(level, count.start)] += count.size;
    }
    return slots;
  }

  /** Counts one slot of several wheels, and takes its first nodes. */
  public static final class Sample {
    /** A node, and its deadline at the time. */
    public record Seen(Node node, long deadline) {}

    private final List<Seen> seen = new ArrayList<>();
    private final int level;
    private final int slot;
    private final long cursorTick;
    private final int limit;
    private long size;

    public Sample(int level, int slot, long cursorTick, int limit) {
      this.level = level;
      this.slot = slot;
      this.cursorTick = cursorTick;
      this.limit = limit;
    }

    public void add(Wheel wheel) {
      for (Bucket bucket : wheel.occupiedSlots()) {
        if (shownLevel(bucket.level, bucket.start, cursorTick) == level
            && shownSlot(level, bucket.start) == slot) {
          size += bucket.size;
          bucket.peek(limit - seen.size(), node -> seen.add(new Seen(node, node.deadline)));
        }
      }
    }

    public long size() {
      return size;
    }

    public List<Seen> seen() {
      return seen;
    }
  }

  private static int shownLevel(int level, long start, long cursorTick) {
    return Math.max(level, Geometry.levelFor(start, cursorTick));
  }

  private static int shownSlot(int level, long start) {
    return level == OVERFLOW ? 0 : Geometry.slotIndex(level, start);
  }
}
