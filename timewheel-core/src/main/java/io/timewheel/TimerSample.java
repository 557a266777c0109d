package io.timewheel;

import static io.timewheel.internal.wheel.Geometry.OVERFLOW;

import io.timewheel.internal.stats.WheelStats;
import io.timewheel.internal.stripe.Entry;
import io.timewheel.internal.wheel.Geometry;
import io.timewheel.internal.wheel.SlotCounts;
import io.timewheel.internal.worker.Engine;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;

/**
 * Some of the timers in one slot, in order of due time. They need not be the slot's earliest.
 *
 * @param pending how many the slot holds in all
 */
public record TimerSample(long pending, List<Timer> timers) {
  /**
   * One timer.
   *
   * @param name its keyed group or its task's class; never a key or a {@code toString()}
   */
  public record Timer(String name, Duration dueIn) {}

  static TimerSample of(Engine engine, String levelName, int slot, int limit) {
    int level =
        levelName.equals("overflow") ? OVERFLOW : WheelSnapshot.LEVEL_NAMES.indexOf(levelName);
    if (level < 0) {
      throw new IllegalArgumentException(
          "Unknown level '"
              + levelName
              + "': use one of "
              + WheelSnapshot.LEVEL_NAMES
              + " or overflow");
    }
    int slots = level == OVERFLOW ? 1 : Geometry.slotCount(level);
    if (slot < 0 || slot >= slots) {
      throw new IllegalArgumentException(
          "Unknown slot " + slot + ": level " + levelName + " has slots 0 to " + (slots - 1));
    }
    if (limit < 0) {
      throw new IllegalArgumentException("limit must not be negative, but is " + limit);
    }
    WheelStats stats = engine.stripes().stats();
    var found = new SlotCounts.Sample(level, slot, WheelSnapshot.cursorTick(engine, stats), limit);
    engine.stripes().inspect(wheel -> found.add(wheel, stats.nowNanos()));
    return new TimerSample(
        found.size(),
        found.seen().stream()
            .sorted(Comparator.comparingLong(SlotCounts.Sample.Seen::deadline))
            .map(
                seen ->
                    new Timer(
                        ((Entry) seen.node()).name(),
                        Duration.ofNanos(seen.deadline() - stats.nowNanos())))
            .toList());
  }
}
