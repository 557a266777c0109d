package io.timewheel.spring;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.WheelScheduledExecutor;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/**
 * One schedule of a job, and the series on the wheel that follows it. A pause cancels the series,
 * and resuming starts a new one. It is changed under its job's lock, and may be read without.
 */
final class JobSchedule {
  /** The future and the starter are null while there is no series. */
  private record Series(
      JitteredTimes times, @Nullable ScheduledFuture<?> future, @Nullable JobTask starter) {}

  final Cadence cadence;

  /** The job's task. Spring gives each schedule of a method its own, to track the outcomes. */
  final SeriesTasks.Wrapped task;

  private volatile Series series;
  private volatile boolean replaced;

  /** Asks the cadence for the first time, but starts nothing. */
  JobSchedule(Cadence cadence, Duration jitter, SeriesTasks.Wrapped task) {
    this.cadence = cadence;
    this.task = task;
    this.series = new Series(JitteredTimes.fromTheStart(cadence, jitter), null, null);
  }

  void start(WheelScheduledExecutor executor, JobTask starter) {
    JitteredTimes times = series.times;
    series = new Series(times, cadence.start(executor, starter, times), starter);
  }

  /** Cancels the series, and remembers when it was due. */
  void stop(boolean interrupt) {
    Series stopped = series;
    if (stopped.future != null) {
      series = new Series(stopped.times.stoppedAt(dueTime()), null, null);
      stopped.future.cancel(interrupt);
    }
  }

  /** Null while the job is paused, and if the cadence had no time to start with. */
  @Nullable Future<?> future() {
    return series.future;
  }

  void markReplaced() {
    replaced = true;
  }

  boolean isReplaced() {
    return replaced;
  }

  void skipMissed() {
    series.times.skipMissed();
  }

  /** False for the task of a series that was stopped just as a worker took it. */
  @SuppressWarnings("ReferenceEquality")
  boolean isStartedBy(JobTask starter) {
    return series.starter == starter;
  }

  /** When the pending or current run is due, on the cadence's clock. Null if it has ended. */
  @Nullable Instant dueTime() {
    Series current = series;
    if (current.future == null) {
      return current.times.first();
    }
    return current.future.isDone() ? null : cadence.dueTime(current.future, current.times);
  }

  /** The time until the pending run; negative for one that is late or running. Zero if none. */
  long delayNanos() {
    ScheduledFuture<?> future = series.future;
    return future == null || future.isDone() ? 0 : future.getDelay(NANOSECONDS);
  }

  /** As {@link #dueTime}, on the wall clock. */
  @Nullable Instant nextRun(Clock wallClock) {
    return onWallClock(dueTime(), wallClock);
  }

  /** For a job that is running: the first time that is still ahead, if that is known yet. */
  @Nullable Instant nextRunAhead(Clock wallClock) {
    Instant due = dueTime();
    Instant now = cadence.clock().instant();
    if (due != null && !due.isAfter(now)) {
      due = cadence.hasFixedTimes() ? cadence.newTimetable().next(now, now, now) : null;
    }
    return onWallClock(due, wallClock);
  }

  private @Nullable Instant onWallClock(@Nullable Instant time, Clock wallClock) {
    if (time == null || cadence.clock().equals(wallClock)) {
      return time;
    }
    long delayNanos = WheelScheduledExecutor.nanosBetween(cadence.clock().instant(), time);
    return wallClock.instant().plusNanos(delayNanos);
  }
}
