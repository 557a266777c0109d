package io.timewheel;

import static io.timewheel.Geometry.OVERFLOW;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Reads an engine from outside, one stripe at a time, at a cost that depends only on the slots. */
final class Inspector {
  private static final List<String> LEVEL_NAMES = List.of("near", "far1", "far2", "far3", "far4");
  private static final String OVERFLOW_NAME = "overflow";

  private final Engine engine;

  Inspector(Engine engine) {
    this.engine = engine;
  }

  WheelSnapshot snapshot() {
    Reading reading = new Reading();
    long cursor = reading.cursor();
    long[][] counts = reading.census.slots(cursor);
    List<WheelSnapshot.Level> levels =
        IntStream.range(0, OVERFLOW)
            .mapToObj(i -> level(i, counts[i], cursor, reading.now))
            .toList();
    long overflow = counts[OVERFLOW][0];
    return new WheelSnapshot(
        Duration.ofNanos(engine.tickNanos),
        cursor,
        overflow + levels.stream().mapToLong(WheelSnapshot.Level::pending).sum(),
        overflow,
        reading.waiting,
        levels,
        new WheelSnapshot.Totals(
            reading.armed,
            reading.fired,
            reading.cancelled,
            engine.refusals.sum(),
            engine.failures.sum()),
        reading.lateness.toLateness());
  }

  TimerSample sample(String levelName, int slot, int limit) {
    int level = levelName.equals(OVERFLOW_NAME) ? OVERFLOW : LEVEL_NAMES.indexOf(levelName);
    if (level < 0) {
      throw new IllegalArgumentException(
          "Unknown level '" + levelName + "': use one of " + LEVEL_NAMES + " or " + OVERFLOW_NAME);
    }
    int slots = level == OVERFLOW ? 1 : Geometry.slotCount(level);
    if (slot < 0 || slot >= slots) {
      throw new IllegalArgumentException(
          "Unknown slot " + slot + ": level " + levelName + " has slots 0 to " + (slots - 1));
    }
    if (limit < 0) {
      throw new IllegalArgumentException("limit must not be negative, but is " + limit);
    }
    Reading reading = new Reading();
    SlotReading found = new SlotReading(level, slot, reading.cursor(), limit);
    for (Stripe stripe : engine.stripes) {
      stripe.inspect(() -> stripe.wheel.forEachOccupied(found));
    }
    return new TimerSample(
        found.pending,
        found.timers.stream()
            .sorted(Comparator.comparingLong(Seen::deadline))
            .map(
                t ->
                    new TimerSample.Timer(
                        t.entry.name(), Duration.ofNanos(t.deadline - reading.now)))
            .toList());
  }

  private WheelSnapshot.Level level(int level, long[] counts, long cursor, long now) {
    Duration tick = Duration.ofNanos(engine.tickNanos);
    long revolution = Geometry.slotStart(level + 1, cursor);
    List<WheelSnapshot.Slot> slots = new ArrayList<>();
    for (int index = 0; index < counts.length; index++) {
      if (counts[index] > 0) {
        Duration opensIn =
            tick.multipliedBy(revolution + index * Geometry.span(level)).minusNanos(now);
        slots.add(new WheelSnapshot.Slot(index, counts[index], opensIn));
      }
    }
    return new WheelSnapshot.Level(
        LEVEL_NAMES.get(level),
        counts.length,
        tick.multipliedBy(Geometry.span(level)),
        Geometry.slotIndex(level, cursor),
        Arrays.stream(counts).sum(),
        List.copyOf(slots));
  }

  private final class Reading {
    final long now = engine.now();
    final Census census = new Census();
    final LatenessRecorder.Summary lateness = new LatenessRecorder.Summary();
    long waiting;
    long armed;
    long fired;
    long cancelled;

    Reading() {
      for (Stripe stripe : engine.stripes) {
        stripe.inspect(() -> add(stripe));
      }
    }

    long cursor() {
      return census.cursor(now / engine.tickNanos);
    }

    private void add(Stripe stripe) {
      census.count(stripe.wheel);
      lateness.add(stripe.lateness, now);
      waiting += stripe.wheel.due.size;
      armed += stripe.counters.armedCount();
      fired += stripe.counters.firedCount();
      cancelled += stripe.counters.cancelledCount();
    }
  }

  private record Seen(Entry entry, long deadline) {}

  /** Counts one slot and takes its first {@code limit} timers. */
  private static final class SlotReading implements Consumer<Bucket> {
    final List<Seen> timers = new ArrayList<>();
    final int level;
    final int slot;
    final long cursor;
    final int limit;
    long pending;

    SlotReading(int level, int slot, long cursor, int limit) {
      this.level = level;
      this.slot = slot;
      this.cursor = cursor;
      this.limit = limit;
    }

    @Override
    public void accept(Bucket bucket) {
      if (Census.isShownIn(bucket, level, slot, cursor)) {
        pending += bucket.size;
        bucket.peek(
            limit - timers.size(), node -> timers.add(new Seen((Entry) node, node.deadline)));
      }
    }
  }
}
