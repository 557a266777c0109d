package io.timewheel;

import static io.timewheel.internal.wheel.Geometry.OVERFLOW;

import io.timewheel.internal.stats.LatenessRecorder;
import io.timewheel.internal.stats.WheelStats;
import io.timewheel.internal.wheel.Geometry;
import io.timewheel.internal.worker.Engine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What a timer holds. The slots and {@code overflow} always add up to {@code pending}. A slot
 * counts the timers filed in it: a postponed timer stays in its old slot until that slot opens.
 *
 * @param currentTick the clock's tick or, if the timer is behind, the oldest that it has yet to
 *     serve
 * @param pending timers in the wheel
 * @param overflow those of them that lie beyond the five levels
 * @param waiting due timers that have left the wheel and wait for a worker
 */
public record WheelSnapshot(
    Duration tick,
    long currentTick,
    long pending,
    long overflow,
    long waiting,
    List<Level> levels,
    Totals totals,
    Lateness lateness) {
  static final List<String> LEVEL_NAMES = List.of("near", "far1", "far2", "far3", "far4");

  /**
   * One of the five levels.
   *
   * @param cursor the slot that covers the current tick
   * @param slots the occupied slots only
   */
  public record Level(
      String name, int slotCount, Duration slotSpan, int cursor, long pending, List<Slot> slots) {}

  /**
   * An occupied slot.
   *
   * @param opensIn the time until its first tick; negative if the driver is behind
   */
  public record Slot(int index, long pending, Duration opensIn) {}

  /**
   * Counts since the timer was built. Each run of a series is scheduled and fired anew, so {@code
   * scheduled = fired + cancelled + pending + waiting}.
   *
   * @param refused tasks turned away by the limit or after shutdown
   * @param failed fired tasks that threw or could not be handed on
   */
  public record Totals(long scheduled, long fired, long cancelled, long refused, long failed) {}

  /**
   * The time from a task's deadline to its start. The first four values cover the last 30 to 60
   * seconds, with quantiles up to an eighth too high; the last two cover the timer's whole life.
   */
  public record Lateness(
      long recentCount,
      Duration p50,
      Duration p99,
      Duration max,
      long totalCount,
      double totalSeconds) {}

  static WheelSnapshot of(Engine engine) {
    WheelStats stats = engine.stripes().stats();
    Duration tick = Duration.ofNanos(engine.clock().tickNanos());
    long cursorTick = cursorTick(engine, stats);
    long[][] counts = stats.slots().byLevel(cursorTick);
    List<Level> levels =
        IntStream.range(0, OVERFLOW)
            .mapToObj(i -> level(i, counts[i], tick, cursorTick, stats.nowNanos()))
            .toList();
    long overflow = counts[OVERFLOW][0];
    LatenessRecorder.Summary late = stats.lateness();
    return new WheelSnapshot(
        tick,
        cursorTick,
        overflow + levels.stream().mapToLong(Level::pending).sum(),
        overflow,
        stats.waiting(),
        levels,
        new Totals(
            stats.scheduled(),
            stats.fired(),
            stats.cancelled(),
            engine.failures().refusalCount(),
            engine.failures().failureCount()),
        new Lateness(
            late.recentCount(),
            late.quantile(0.5),
            late.quantile(0.99),
            late.recentMax(),
            late.totalCount(),
            late.totalSeconds()));
  }

  static long cursorTick(Engine engine, WheelStats stats) {
    return stats.slots().cursorTick(engine.clock().lastEndedTick(stats.nowNanos()));
  }

  private static Level level(
      int level, long[] counts, Duration tick, long cursorTick, long nowNanos) {
    long revolutionTick = Geometry.slotStart(level + 1, cursorTick);
    List<Slot> slots = new ArrayList<>();
    for (int index = 0; index < counts.length; index++) {
      if (counts[index] > 0) {
        Duration opensIn =
            tick.multipliedBy(revolutionTick + index * Geometry.span(level)).minusNanos(nowNanos);
        slots.add(new Slot(index, counts[index], opensIn));
      }
    }
    return new Level(
        LEVEL_NAMES.get(level),
        counts.length,
        tick.multipliedBy(Geometry.span(level)),
        Geometry.slotIndex(level, cursorTick),
        Arrays.stream(counts).sum(),
        List.copyOf(slots));
  }
}
