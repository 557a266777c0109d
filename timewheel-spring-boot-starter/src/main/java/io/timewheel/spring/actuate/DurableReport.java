package io.timewheel.spring.actuate;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.durable.DurableTimers.Counts;
import io.timewheel.spring.durable.internal.observe.DurableCounts;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The endpoint's counts of the durable timers of all instances.
 *
 * @param names the same counts for each name that has a stored timer, or a handler here
 */
public record DurableReport(long pending, long overdue, long parked, Map<String, Counts> names) {
  /** Null if there are no counts to show. */
  static @Nullable DurableReport of(DurableCounts.@Nullable Reading reading) {
    if (reading == null || reading.byName() == null) {
      return null;
    }
    Counts total = requireNonNull(reading.total());
    return new DurableReport(total.pending(), total.overdue(), total.parked(), reading.byName());
  }
}
