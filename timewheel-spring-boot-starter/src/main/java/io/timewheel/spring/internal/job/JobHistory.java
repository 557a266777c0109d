package io.timewheel.spring.internal.job;

import io.timewheel.spring.JobStatus;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What is kept of a job's runs that have ended. */
record JobHistory(
    long runs, long failures, Duration longestSuccess, JobStatus.@Nullable Run lastRun) {
  static final JobHistory EMPTY = new JobHistory(0, 0, Duration.ZERO, null);

  JobHistory with(JobStatus.Run run) {
    if (run.outcome() != JobStatus.Outcome.SUCCEEDED) {
      return new JobHistory(runs + 1, failures + 1, longestSuccess, run);
    }
    boolean longer = run.duration().compareTo(longestSuccess) > 0;
    return new JobHistory(runs + 1, failures, longer ? run.duration() : longestSuccess, run);
  }
}
