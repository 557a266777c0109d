package io.timewheel.spring.internal.job;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.WheelScheduledExecutor;
import io.timewheel.spring.internal.bridge.ErrorRouting;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/**
 * One schedule of a job, and the series on the wheel that follows it. A pause cancels the series,
 * and resuming starts a new one. It is changed under its job's lock, and may be read without.
 */
final class JobSchedule {
  /** The starter is the task that the executor holds. It and the future are null while stopped. */
  private record Series(
      JitteredTimes times, @Nullable ScheduledFuture<?> future, @Nullable Runnable starter) {}

  private static final long NOT_WAITING = Long.MAX_VALUE;

  final ScheduleRule rule;

  /** See {@link ScheduleRule#usesTimetable}. */
  final boolean usesTimetable;

  /** The job's task. Spring gives each schedule of a method its own, to track the outcomes. */
  volatile Runnable task;

  private volatile Series series;
  private volatile boolean replaced;

  /** How many runs the job had begun when this schedule's run found it busy. */
  private long waitingSinceRun = NOT_WAITING;

  private @Nullable JobRun lastBegun;

  /** Worked out when it is first asked for. */
  private volatile @Nullable String description;

  /** Asks the rule for the first time, which may call a trigger. Starts nothing. */
  JobSchedule(ScheduleRule rule, Duration jitter, Runnable task) {
    this.rule = rule;
    this.task = task;
    this.series = new Series(JitteredTimes.fromTheStart(rule, jitter), null, null);
    this.usesTimetable = rule.usesTimetable(series.times);
  }

  String description() {
    String words = description;
    if (words == null) {
      words = rule.description();
      description = words;
    }
    return words;
  }

  JitteredTimes times() {
    return series.times;
  }

  /**
   * The times for a series that starts now, which may call a trigger. Null if none is needed,
   * because the series is going on or has come to its natural end.
   */
  @Nullable JitteredTimes timesToResumeWith() {
    Series current = series;
    return current.future == null || failure() != null ? current.times.withoutMissed() : null;
  }

  void start(WheelScheduledExecutor executor, JitteredTimes times, Runnable starter) {
    series = new Series(times, rule.start(executor, starter, times), starter);
    stopWaiting();
  }

  /** Cancels the series, and remembers when it was due. One that has ended stays as it is. */
  void stop() {
    Series stopped = series;
    Instant due = dueTime();
    if (stopped.future != null && due != null) {
      series = new Series(stopped.times.stoppedAt(due), null, null);
      stopped.future.cancel(false);
    }
  }

  /** False for the task of a series that was stopped just as a worker took it. */
  @SuppressWarnings("ReferenceEquality")
  boolean isStartedBy(Runnable starter) {
    return series.starter == starter;
  }

  /** Notes that its run has to wait, and how many runs the job has begun so far. */
  void waitFrom(long runsBegun) {
    waitingSinceRun = runsBegun;
  }

  /** Whether another run has begun while this schedule's waited, so that its own is dropped. */
  boolean isSuperseded(long runsBegun) {
    return runsBegun > waitingSinceRun;
  }

  void stopWaiting() {
    waitingSinceRun = NOT_WAITING;
  }

  /** Notes that its series has begun a run, and gives that run its lateness. */
  void begin(JobRun run) {
    Series current = series;
    run.latenessNanos =
        usesTimetable
            ? WheelScheduledExecutor.nanosBetween(
                requireNonNull(current.times.first()), rule.startOf(run))
            : -requireNonNull(current.future).getDelay(NANOSECONDS);
    lastBegun = run;
  }

  /** Whether a run is overdue. A series still shows the old time for a moment after each run. */
  boolean owesRun() {
    Instant due = dueTime();
    return due != null
        && (lastBegun == null || due.isAfter(rule.startOf(lastBegun)))
        && due.isBefore(rule.clock().instant());
  }

  void markReplaced() {
    replaced = true;
  }

  boolean isReplaced() {
    return replaced;
  }

  /** Null while the job is paused, and if the rule had no time to start with. */
  @Nullable ScheduledFuture<?> future() {
    return series.future;
  }

  /** The future of a series that is over for some other reason than {@link #stop}, or null. */
  @SuppressWarnings("ReferenceEquality")
  @Nullable Future<?> endedFuture() {
    Series current = series;
    return current.future != null && current.future.isDone() && series == current
        ? current.future
        : null;
  }

  /** What a trigger or the error handler threw, if that has ended the series. */
  @Nullable Throwable failure() {
    Future<?> ended = endedFuture();
    if (ended == null || ended.isCancelled()) {
      return null;
    }
    try {
      ended.get();
    } catch (ExecutionException e) {
      return ErrorRouting.unwrap(requireNonNull(e.getCause()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return null;
  }

  /** When the pending or current run is due, on the rule's clock. Null if it has ended. */
  @Nullable Instant dueTime() {
    if (endedFuture() != null) {
      return null;
    }
    Series current = series;
    if (current.future == null || usesTimetable) {
      return current.times.first();
    }
    long delayNanos = current.future.getDelay(NANOSECONDS); // Read first, to err on the late side.
    return rule.clock().instant().plusNanos(delayNanos);
  }

  /** Whether the time of the pending or current run has passed. */
  boolean isOverdue() {
    Instant due = dueTime();
    return due != null && due.isBefore(rule.clock().instant());
  }

  /** As {@link #dueTime}, on the wall clock. */
  @Nullable Instant nextRun(Clock wallClock) {
    return onWallClock(dueTime(), wallClock);
  }

  /** For a job that is running: the first time that is still ahead, if that is known yet. */
  @Nullable Instant nextRunAhead(Clock wallClock) {
    Instant due = dueTime();
    Instant now = rule.clock().instant();
    if (due != null && !due.isAfter(now)) {
      due = rule.hasFixedTimes() ? rule.newTimetable().next(now, now, now) : null;
    }
    return onWallClock(due, wallClock);
  }

  private @Nullable Instant onWallClock(@Nullable Instant time, Clock wallClock) {
    if (time == null || rule.clock().equals(wallClock)) {
      return time;
    }
    long delayNanos = WheelScheduledExecutor.nanosBetween(rule.clock().instant(), time);
    return wallClock.instant().plusNanos(delayNanos);
  }
}
