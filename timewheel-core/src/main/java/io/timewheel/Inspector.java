package io.timewheel;

import static io.timewheel.internal.wheel.Geometry.OVERFLOW;

import io.timewheel.internal.engine.Engine;
import io.timewheel.internal.engine.Entry;
import io.timewheel.internal.engine.LatenessRecorder;
import io.timewheel.internal.engine.Reading;
import io.timewheel.internal.wheel.Census;
import io.timewheel.internal.wheel.Geometry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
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
    Reading reading = engine.stripes().read();
    long cursorTick = cursorTick(reading);
    long[][] counts = reading.census().slots(cursorTick);
    LatenessRecorder.Summary late = reading.lateness();
    List<WheelSnapshot.Level> levels =
        IntStream.range(0, OVERFLOW)
            .mapToObj(i -> level(i, counts[i], cursorTick, reading.nowNanos()))
            .toList();
    long overflow = counts[OVERFLOW][0];
    return new WheelSnapshot(
        Duration.ofNanos(engine.clock().tickNanos()),
        cursorTick,
        overflow + levels.stream().mapToLong(WheelSnapshot.Level::pending).sum(),
        overflow,
        reading.waiting(),
        levels,
        new WheelSnapshot.Totals(
            reading.armed(),
            reading.fired(),
            reading.cancelled(),
            engine.failures().refusalCount(),
            engine.failures().failureCount()),
        new WheelSnapshot.Lateness(
            late.recentCount(),
            late.quantile(0.5),
            late.quantile(0.99),
            late.recentMax(),
            late.totalCount(),
            late.totalSeconds()));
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
    Reading reading = engine.stripes().read();
    Census.Sample found = new Census.Sample(level, slot, cursorTick(reading), limit);
    engine.stripes().addTo(found);
    return new TimerSample(
        found.size(),
        found.seen().stream()
            .sorted(Comparator.comparingLong(Census.Sample.Seen::deadline))
            .map(
                seen ->
                    new TimerSample.Timer(
                        ((Entry) seen.node()).name(),
                        Duration.ofNanos(seen.deadline() - reading.nowNanos())))
            .toList());
  }

  private long cursorTick(Reading reading) {
    return reading.census().cursorTick(engine.clock().lastEndedTick(reading.nowNanos()));
  }

  private WheelSnapshot.Level level(int level, long[] counts, long cursorTick, long nowNanos) {
    Duration tick = Duration.ofNanos(engine.clock().tickNanos());
    long revolutionTick = Geometry.slotStart(level + 1, cursorTick);
    List<WheelSnapshot.Slot> slots = new ArrayList<>();
    for (int index = 0; index < counts.length; index++) {
      if (counts[index] > 0) {
        Duration opensIn =
            tick.multipliedBy(revolutionTick + index * Geometry.span(level)).minusNanos(nowNanos);
        slots.add(new WheelSnapshot.Slot(index, counts[index], opensIn));
      }
    }
    return new WheelSnapshot.Level(
        LEVEL_NAMES.get(level),
        counts.length,
        tick.multipliedBy(Geometry.span(level)),
        Geometry.slotIndex(level, cursorTick),
        Arrays.stream(counts).sum(),
        List.copyOf(slots));
  }
}
