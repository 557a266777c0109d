package io.timewheel.spring.internal.job;

import io.timewheel.spring.JobStatus;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Works out a job's {@link JobStatus}. It takes no lock, so that reports never wait for a job. */
record JobStatusReader(
    List<JobSchedule> schedules,
    boolean paused,
    boolean cancelled,
    JobSettings settings,
    JobRunner runner) {

  JobStatus status(JobHost host) {
    Clock clock = host.wallClock();
    JobRun run = runner.running();
    JobRun last = runner.last();
    JobSchedule extra = runner.extra();
    Instant next = extra == null || run != null ? null : extra.nextRun(clock);
    Throwable failure = null;
    for (JobSchedule schedule : schedules) {
      if (!paused && !cancelled) {
        next = earlier(next, run == null ? schedule.nextRun(clock) : schedule.nextRunAhead(clock));
      }
      failure = failure != null ? failure : schedule.failure();
    }
    return new JobStatus(
        describeSchedules(),
        failure == null ? null : failure.getClass().getName(),
        run != null ? JobStatus.State.RUNNING : idleState(next, clock),
        paused,
        next,
        run == null ? null : run.started,
        run != null && run.isStuck(host.steadyClock().nanos(), settings.timeout(), last),
        last == null ? 0 : last.runs,
        last == null ? 0 : last.failures,
        last == null ? null : last.result());
  }

  private String describeSchedules() {
    String words =
        schedules.size() == 1
            ? schedules.get(0).description()
            : schedules.stream().map(JobSchedule::description).collect(Collectors.joining("; "));
    return settings.jitter().isZero()
        ? words
        : words + ", jitter " + IntervalRule.format(settings.jitter());
  }

  private JobStatus.State idleState(@Nullable Instant next, Clock clock) {
    if (cancelled) {
      return JobStatus.State.CANCELLED;
    }
    if (next == null) {
      return paused ? JobStatus.State.PAUSED : JobStatus.State.ENDED;
    }
    return next.isAfter(clock.instant()) ? JobStatus.State.SCHEDULED : JobStatus.State.WAITING;
  }

  private static @Nullable Instant earlier(@Nullable Instant one, @Nullable Instant other) {
    return one == null || (other != null && other.isBefore(one)) ? other : one;
  }
}
