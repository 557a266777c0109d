package io.timewheel.spring.internal.job;

import io.timewheel.spring.JobStatus;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The figures of one run of a job. Once it has ended it also holds the job's totals, so a run
 * allocates only this, and a report that reads it needs no lock. It refers to no task or bean.
 */
final class JobRun {
  private static final long NEVER_STUCK_WITHIN_NANOS = 10_000_000_000L;

  final Instant started;

  /** By the {@link SteadyClock}. */
  final long startNanos;

  // The worker sets these, before it publishes the run as the job's last.
  long latenessNanos;
  @Nullable String error;
  boolean timedOut;
  long runs;
  long failures;
  private long durationNanos;
  private long longestSuccessNanos;

  JobRun(Instant started, long startNanos) {
    this.started = started;
    this.startNanos = startNanos;
  }

  void end(long endNanos, @Nullable JobRun previous) {
    durationNanos = endNanos - startNanos;
    if (previous != null) {
      runs = previous.runs;
      failures = previous.failures;
      longestSuccessNanos = previous.longestSuccessNanos;
    }
    runs++;
    if (error != null || timedOut) {
      failures++;
    } else if (durationNanos > longestSuccessNanos) {
      longestSuccessNanos = durationNanos;
    }
  }

  /** For a run that has ended. */
  JobStatus.Run result() {
    JobStatus.Outcome inTime =
        error == null ? JobStatus.Outcome.SUCCEEDED : JobStatus.Outcome.FAILED;
    return new JobStatus.Run(
        started,
        Duration.ofNanos(durationNanos),
        Duration.ofNanos(Math.max(0, latenessNanos)),
        timedOut ? JobStatus.Outcome.TIMED_OUT : inTime,
        error);
  }

  /** For a run in progress. See {@link JobStatus#stuck}. */
  boolean isStuck(long nowNanos, @Nullable Duration timeout, @Nullable JobRun previous) {
    long elapsedNanos = nowNanos - startNanos;
    if (timeout != null) {
      return elapsedNanos > timeout.toNanos();
    }
    return elapsedNanos > NEVER_STUCK_WITHIN_NANOS
        && (previous == null || elapsedNanos > 2 * previous.longestSuccessNanos);
  }
}
