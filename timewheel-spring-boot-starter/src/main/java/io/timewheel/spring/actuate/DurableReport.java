package io.timewheel.spring.actuate;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.durable.internal.observe.DurableFigures;
import io.timewheel.spring.durable.internal.observe.NameFigures;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The endpoint's view of the durable jobs and timers of all instances.
 *
 * @param time when they were read
 * @param pending null until the whole table has been counted
 * @param names the same three counts for each name that has a stored timer, or a handler here
 * @param timers the names that are not jobs
 */
public record DurableReport(
    String time,
    @Nullable Long pending,
    long overdue,
    long parked,
    Map<String, Counts> names,
    ProblemCounts jobCounts,
    List<DurableJobReport> jobs,
    ProblemCounts timerCounts,
    List<DurableTimersReport> timers) {

  /** The counts of one name. */
  public record Counts(@Nullable Long pending, long overdue, long parked) {}

  /** Of all the jobs or names, also those that are not listed. Each has at most one problem. */
  public record ProblemCounts(
      long total, long stuck, long failing, long overdue, long undeclared, long paused) {}

  /**
   * Lists the jobs and names that contain {@code text}, and the runs of the jobs in {@code runsOf}.
   */
  static DurableReport of(DurableFigures figures, String text, Set<String> runsOf) {
    Map<String, Counts> names = new TreeMap<>();
    for (NameFigures name : figures.counted()) {
      names.put(name.name(), new Counts(name.pending(), name.overdue(), name.parked()));
    }
    var jobs =
        new DurableListing<>(
            figures.jobs().values().stream()
                .map(
                    job ->
                        new DurableListing.Entry<>(job.name(), job.problem(), job.paused(), job)),
            text);
    var timers =
        new DurableListing<>(
            figures.timers().stream()
                .map(
                    each ->
                        new DurableListing.Entry<>(
                            each.name(), each.problem(), each.paused(), each)),
            text);
    return new DurableReport(
        requireNonNull(time(figures.time())),
        figures.pending(),
        names.values().stream().mapToLong(Counts::overdue).sum(),
        names.values().stream().mapToLong(Counts::parked).sum(),
        names,
        jobs.counts(),
        jobs.listed(
            job ->
                DurableJobReport.of(job, figures.runsOf(job.name()), runsOf.contains(job.name()))),
        timers.counts(),
        timers.listed(DurableTimersReport::of));
  }

  static @Nullable String time(@Nullable Instant time) {
    return time == null ? null : SchedulerReport.time(time, Duration.ZERO);
  }
}
