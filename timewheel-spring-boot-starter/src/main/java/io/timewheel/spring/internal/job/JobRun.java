package io.timewheel.spring.internal.job;

import io.timewheel.spring.Job;
import io.timewheel.spring.JobStatus;
import io.timewheel.spring.internal.bridge.ErrorRouting;
import java.time.Duration;
import java.time.Instant;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** One run of a job, from its start on a worker to its end. */
final class JobRun {
  private static final Log logger = LogFactory.getLog(Job.class);
  private static final Duration NEVER_STUCK_WITHIN = Duration.ofSeconds(10);

  final JobSchedule schedule;
  final Thread worker = Thread.currentThread();
  final Instant started;
  private final Runnable task;
  private final JobSettings settings;
  private final JobHost host;
  private final Instant steadyStart;
  private final Duration lateness;

  // Only the thread that runs the job uses these two.
  private @Nullable String error;
  private boolean timedOut;

  JobRun(JobSchedule schedule, JobSettings settings, JobHost host) {
    this.schedule = schedule;
    this.task = schedule.task;
    this.settings = settings;
    this.host = host;
    this.started = host.wallClock().instant();
    this.steadyStart = host.steadyClock().instant();
    this.lateness = schedule.lateness();
  }

  /** Runs the task. A failure has been through the error handler, and is thrown to be counted. */
  void perform() {
    RunTimeout timeout = null;
    try {
      if (settings.timeout() != null) {
        timeout = RunTimeout.start(settings.name(), settings.timeout(), host);
      }
      task.run();
    } catch (Throwable failure) {
      error = ErrorRouting.unwrap(failure).getClass().getName();
      if (!host.executors().hasCustomHandler) { // Spring's has logged the failure, but no name.
        logger.warn("The job '" + settings.name() + "' failed with " + error);
      }
      throw failure;
    } finally {
      timedOut = timeout != null && timeout.stop();
    }
    if (timeout != null && timedOut) {
      host.executors().tracing.fail(timeout.asException());
    }
  }

  JobStatus.Run result() {
    JobStatus.Outcome inTime =
        error == null ? JobStatus.Outcome.SUCCEEDED : JobStatus.Outcome.FAILED;
    return new JobStatus.Run(
        started, elapsed(), lateness, timedOut ? JobStatus.Outcome.TIMED_OUT : inTime, error);
  }

  /** See {@link JobStatus#stuck}. */
  boolean isStuck(JobHistory history) {
    Duration elapsed = elapsed();
    if (settings.timeout() != null) {
      return elapsed.compareTo(settings.timeout()) > 0;
    }
    return elapsed.compareTo(NEVER_STUCK_WITHIN) > 0
        && elapsed.compareTo(history.longestSuccess().multipliedBy(2)) > 0;
  }

  private Duration elapsed() {
    return Duration.between(steadyStart, host.steadyClock().instant());
  }
}
