package io.timewheel.internal.wheel;

import static io.timewheel.internal.wheel.Geometry.OVERFLOW;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Adds up the slots of several wheels as one wheel of 256 + 4 x 64 slots. It changes no wheel, but
 * shows each node where a wheel that moved with every tick would have it:
 *
 * <ul>
 *   <li>Nodes that were cascaded ahead of time count in the far slot that they came from.
 *   <li>Those of a small far slot that has opened, but has not been cascaded, count further down.
 *   <li>Those that have entered the due queue before their deadline count in the slot of that
 *       deadline.
 * </ul>
 */
public final class SlotCounts {
  private record Place(int level, long start) {}

  private final Map<Place, Long> counts = new HashMap<>();

  /** Adds a wheel as it is at this time, and returns the number of nodes in its slots. */
  public long add(Wheel wheel, long now) {
    long[] total = {0};
    visit(
        wheel,
        now,
        (level, start, size, nodes) -> {
          counts.merge(new Place(level, start), (long) size, Long::sum);
          total[0] += size;
        });
    return total[0];
  }

  /** The clock's tick, or an earlier one if a slot that should have expired is still occupied. */
  public long cursorTick(long clockTick) {
    return counts.keySet().stream().mapToLong(Place::start).reduce(clockTick, Math::min);
  }

  /** Counts by level and slot. The overflow is a last level with a single slot. */
  public long[][] byLevel(long cursorTick) {
    long[][] slots = new long[OVERFLOW + 1][];
    Arrays.setAll(slots, level -> new long[level == OVERFLOW ? 1 : Geometry.slotCount(level)]);
    counts.forEach(
        (place, size) -> {
          int level = shownLevel(place.level, place.start, cursorTick);
          slots[level][shownSlot(level, place.start)] += size;
        });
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

    public void add(Wheel wheel, long now) {
      visit(
          wheel,
          now,
          (filedLevel, start, count, nodes) -> {
            if (shownLevel(filedLevel, start, cursorTick) == level
                && shownSlot(level, start) == slot) {
              size += count;
              nodes
                  .limit(limit - seen.size())
                  .forEach(node -> seen.add(new Seen(node, node.deadline)));
            }
          });
    }

    public long size() {
      return size;
    }

    public List<Seen> seen() {
      return seen;
    }
  }

  private interface Visitor {
    void visit(int level, long start, int size, Stream<Node> nodes);
  }

  private static void visit(Wheel wheel, long now, Visitor visitor) {
    for (Bucket slot : wheel.occupiedSlots()) {
      if (slot.level != Geometry.NEAR
          && slot.size < Levels.SMALL_SLOT
          && slot.start <= wheel.lastEndedTick(now)) {
        slot.nodes()
            .forEach(
                node ->
                    visitor.visit(Geometry.NEAR, wheel.tickOf(node.deadline), 1, Stream.of(node)));
      } else if (slot.size > 0) {
        visitor.visit(slot.level, slot.start, slot.size, slot.nodes());
      }
    }
    Map<Long, List<Node>> earlyByTick = new HashMap<>();
    wheel.forEachQueuedAfter(
        now,
        node ->
            earlyByTick
                .computeIfAbsent(wheel.tickOf(node.deadline), tick -> new ArrayList<>())
                .add(node));
    earlyByTick.forEach(
        (tick, nodes) -> visitor.visit(Geometry.NEAR, tick, nodes.size(), nodes.stream()));
  }

  private static int shownLevel(int level, long start, long cursorTick) {
    return Math.max(level, Geometry.levelFor(start, cursorTick));
  }

  private static int shownSlot(int level, long start) {
    return level == OVERFLOW ? 0 : Geometry.slotIndex(level, start);
  }
}
