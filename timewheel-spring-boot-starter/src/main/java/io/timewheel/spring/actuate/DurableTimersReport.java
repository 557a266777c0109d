package io.timewheel.spring.actuate;

import io.timewheel.spring.durable.internal.observe.DurableProblem;
import io.timewheel.spring.durable.internal.observe.NameFigures;
import org.jspecify.annotations.Nullable;

/**
 * The durable timers of one name, as the endpoint shows them. The counts that may be null need the
 * whole table: they can be older, and are null until it has been counted.
 *
 * @param waiting those that are neither running nor parked, with the overdue ones
 * @param retrying those that are not parked, and whose last attempt failed
 * @param runningSince with {@code instance}, of a run that is stuck, or else of the oldest
 * @param error the class of the last error of one that is retrying or parked
 */
public record DurableTimersReport(
    String name,
    boolean paused,
    @Nullable DurableProblem problem,
    @Nullable Long waiting,
    long overdue,
    long running,
    @Nullable Long retrying,
    long parked,
    @Nullable String runningSince,
    @Nullable String instance,
    @Nullable String error,
    @Nullable String nextAttempt) {

  static DurableTimersReport of(NameFigures name) {
    return new DurableTimersReport(
        name.name(),
        name.paused(),
        name.problem(),
        name.waiting(),
        name.overdue(),
        name.running(),
        name.retrying(),
        name.parked(),
        DurableReport.time(name.runningSince()),
        name.instance(),
        name.error(),
        DurableReport.time(name.nextAttempt()));
  }
}
