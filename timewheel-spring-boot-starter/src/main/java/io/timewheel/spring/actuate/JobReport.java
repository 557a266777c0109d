package io.timewheel.spring.actuate;

import io.timewheel.spring.JobStatus;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One job as the endpoint shows it; see {@link JobStatus} for the meanings.
 *
 * @param problem null if the job needs no attention
 */
public record JobReport(
    String name,
    String schedule,
    @Nullable String scheduleError,
    JobStatus.State state,
    boolean paused,
    @Nullable Problem problem,
    @Nullable String nextRun,
    @Nullable String runningSince,
    long runs,
    long failures,
    @Nullable LastRun lastRun) {

  /** Why a job needs attention, the gravest first. */
  public enum Problem {
    /** See {@link JobStatus#stuck}. */
    STUCK,
    /** Its last run failed or timed out, or an error has ended its schedule. */
    FAILING,
    /** A run has waited more than five seconds for a worker. */
    OVERDUE;

    private static final Duration PATIENCE = Duration.ofSeconds(5);

    static @Nullable Problem of(JobStatus status, Instant now) {
      if (status.stuck()) {
        return STUCK;
      }
      JobStatus.Run last = status.lastRun();
      if (status.scheduleError() != null
          || (last != null && last.outcome() != JobStatus.Outcome.SUCCEEDED)) {
        return FAILING;
      }
      boolean overdue =
          status.state() == JobStatus.State.WAITING
              && status.nextRun() != null
              && status.nextRun().isBefore(now.minus(PATIENCE));
      return overdue ? OVERDUE : null;
    }
  }

  /** The last run that ended. The error is a class name, never a message. */
  public record LastRun(
      String started,
      double durationMillis,
      double latenessMillis,
      JobStatus.Outcome outcome,
      @Nullable String error) {}

  static JobReport of(String name, JobStatus status, Instant now) {
    JobStatus.Run last = status.lastRun();
    return new JobReport(
        name,
        status.schedule(),
        status.scheduleError(),
        status.state(),
        status.paused(),
        Problem.of(status, now),
        status.nextRun() == null ? null : time(status.nextRun()),
        status.runningSince() == null ? null : time(status.runningSince()),
        status.runs(),
        status.failures(),
        last == null
            ? null
            : new LastRun(
                time(last.started()),
                SchedulerReport.millis(last.duration()),
                SchedulerReport.millis(last.lateness()),
                last.outcome(),
                last.error()));
  }

  private static String time(Instant time) {
    return SchedulerReport.time(time, Duration.ZERO);
  }
}
