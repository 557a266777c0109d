package io.timewheel.spring.actuate;

import io.timewheel.spring.durable.DurableRun;
import io.timewheel.spring.durable.internal.model.FigureRows;
import io.timewheel.spring.durable.internal.model.Holder;
import io.timewheel.spring.durable.internal.model.TimerState;
import io.timewheel.spring.durable.internal.observe.DurableProblem;
import io.timewheel.spring.durable.internal.observe.ErrorClass;
import io.timewheel.spring.durable.internal.observe.JobFigures;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A {@code DurableScheduled} job as the endpoint shows it, with the fields of a {@link JobReport}.
 *
 * @param nextRun after a failure, the next attempt
 * @param instance the one that is running it
 * @param error the class of what it last threw, until it succeeds
 * @param failedAttempts of the run that is next or in progress
 * @param runs with {@code failures}, of those that the history still has. Null until counted
 * @param recentRuns the latest first. Null unless they were asked for
 */
public record DurableJobReport(
    String name,
    String schedule,
    JobFigures.State state,
    boolean paused,
    @Nullable DurableProblem problem,
    @Nullable String nextRun,
    @Nullable String runningSince,
    @Nullable String instance,
    @Nullable String error,
    int failedAttempts,
    @Nullable String lastSuccess,
    @Nullable Long runs,
    @Nullable Long failures,
    @Nullable Run lastRun,
    @Nullable List<Run> recentRuns) {

  /**
   * An attempt that has ended. The error is a class name, never a message.
   *
   * @param latenessMillis from when the run was first due, so for a retry it includes the waits
   */
  public record Run(
      String started,
      double durationMillis,
      double latenessMillis,
      DurableRun.Outcome outcome,
      @Nullable String error,
      int attempt,
      String instance) {

    static Run of(DurableRun run) {
      return new Run(
          SchedulerReport.time(run.started(), Duration.ZERO),
          SchedulerReport.millis(run.duration()),
          (double) Math.max(0, Duration.between(run.dueAt(), run.started()).toMillis()),
          run.outcome(),
          ErrorClass.of(run.error()),
          run.attempt(),
          run.instance());
    }
  }

  static DurableJobReport of(
      JobFigures job, FigureRows.@Nullable RunCounts counts, boolean withRuns) {
    TimerState timer = job.timer();
    Holder holder = timer.holder();
    List<DurableRun> runs = job.recentRuns();
    return new DurableJobReport(
        job.name(),
        job.schedule(),
        job.state(),
        job.paused(),
        job.problem(),
        DurableReport.time(job.nextRun()),
        holder == null ? null : DurableReport.time(holder.since()),
        holder == null ? null : holder.instance(),
        ErrorClass.of(timer.lastError()),
        timer.attempts(),
        DurableReport.time(timer.succeededAt()),
        counts == null ? null : counts.runs(),
        counts == null ? null : counts.failures(),
        runs.isEmpty() ? null : Run.of(runs.get(0)),
        withRuns ? runs.stream().map(Run::of).toList() : null);
  }
}
