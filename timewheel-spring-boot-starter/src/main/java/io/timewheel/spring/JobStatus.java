package io.timewheel.spring;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Job} at one moment. Times are on the scheduler's clock.
 *
 * @param schedule in words, such as "cron 0 0 3 * * *" or "every 30s"; or "once", or a trigger's
 *     class. A method's zone and jitter follow, as in "cron 0 0 3 * * * in Asia/Tokyo, jitter 2m"
 * @param scheduleError the class name of what a trigger or the error handler threw, if that has
 *     ended the schedule
 * @param paused true also while a paused job finishes a run, or makes one on request
 * @param nextRun in the past while the job waits for a worker; null if none is planned, or if it
 *     depends on when the run in progress ends
 * @param runningSince null unless the job is running
 * @param stuck whether the run in progress has passed the job's timeout or, if there is none, has
 *     taken over ten seconds and over twice as long as any run that succeeded
 * @param runs those that have ended, failures included
 * @param lastRun the last that ended; null if none has
 */
public record JobStatus(
    String schedule,
    @Nullable String scheduleError,
    State state,
    boolean paused,
    @Nullable Instant nextRun,
    @Nullable Instant runningSince,
    boolean stuck,
    long runs,
    long failures,
    @Nullable Run lastRun) {

  /** What a job is doing. */
  public enum State {
    /** Its next run is not yet due. */
    SCHEDULED,
    /** A run is due, and waits for a worker. */
    WAITING,
    /** A run is in progress. */
    RUNNING,
    /** It waits to be resumed. */
    PAUSED,
    /** Its schedule has no more times. It can still be run or rescheduled. */
    ENDED,
    /** It is gone from its scheduler. */
    CANCELLED
  }

  /** How a run ended. */
  public enum Outcome {
    /** The task returned in time. */
    SUCCEEDED,
    /** The task threw. */
    FAILED,
    /** The task took longer than its timeout, whether it then threw or returned. */
    TIMED_OUT
  }

  /**
   * A run that has ended.
   *
   * @param lateness from when it was due, jitter included, to its start
   * @param error the class name of what the task threw, if it did
   */
  public record Run(
      Instant started,
      Duration duration,
      Duration lateness,
      Outcome outcome,
      @Nullable String error) {}
}
