package io.timewheel;

import java.time.Duration;
import java.util.List;

/**
 * What a timer holds. The slots and {@code overflow} always add up to {@code pending}. A slot
 * counts the timers filed in it: a postponed timer stays in its old slot until that slot opens.
 *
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
}
