package io.timewheel.spring.internal.job;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.timewheel.Timetable;
import io.timewheel.WheelScheduledExecutor;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The times of one series of a job: those of its {@link ScheduleRule}, each put off by a random
 * part of the jitter, which may be zero. The rule is told only of the times that it planned, so
 * jitter does not add up from run to run.
 */
final class JitteredTimes implements Timetable {
  private record Time(Instant planned, Instant due) {}

  private static final long SOONEST_RETRY_NANOS = MILLISECONDS.toNanos(5);
  private static final long LATEST_RETRY_NANOS = SECONDS.toNanos(1);

  private final ScheduleRule rule;
  private final Timetable timetable;
  private final Duration jitter;

  /** Of the pending or current run. Null once there are no more. */
  private volatile @Nullable Time time;

  private volatile boolean triesAgain;

  private JitteredTimes(ScheduleRule rule, Duration jitter) {
    this.rule = rule;
    this.timetable = rule.newTimetable();
    this.jitter = jitter;
  }

  static JitteredTimes fromTheStart(ScheduleRule rule, Duration jitter) {
    JitteredTimes times = new JitteredTimes(rule, jitter);
    times.plan(times.timetable.first());
    return times;
  }

  /** A copy for a series that has been stopped, with the time at which it was due next. */
  JitteredTimes stoppedAt(@Nullable Instant due) {
    JitteredTimes copy = new JitteredTimes(rule, jitter);
    Time last = time;
    copy.time = due == null || last == null ? null : new Time(last.planned, due);
    return copy;
  }

  /** A copy which, if the pending time has passed, goes on as though a run had just been made. */
  JitteredTimes withoutMissed() {
    JitteredTimes copy = stoppedAt(first());
    Instant due = copy.first();
    Instant now = rule.clock().instant();
    if (due != null && !due.isAfter(now)) {
      copy.plan(copy.timetable.next(now, now, now));
    }
    return copy;
  }

  /** Called in place of a run that has to wait. The series then comes back for the same time. */
  void tryAgain() {
    triesAgain = true;
  }

  boolean hasJitter() {
    return !jitter.isZero();
  }

  /** The time of the pending or current run, and so the first for a new series. */
  @Override
  public @Nullable Instant first() {
    Time pending = time;
    return pending == null ? null : pending.due;
  }

  @Override
  public @Nullable Instant next(Instant scheduled, Instant started, Instant finished) {
    Time last = requireNonNull(time);
    if (triesAgain) {
      triesAgain = false;
      long tenthOfWait = WheelScheduledExecutor.nanosBetween(last.due, finished) / 10;
      return finished.plusNanos(
          Math.max(SOONEST_RETRY_NANOS, Math.min(tenthOfWait, LATEST_RETRY_NANOS)));
    }
    // Take the jitter out, or a cron would skip its next time when a late run reaches past it.
    Duration shift =
        rule.hasFixedTimes() ? Duration.between(last.planned, last.due) : Duration.ZERO;
    plan(timetable.next(last.planned, started.minus(shift), finished.minus(shift)));
    return first();
  }

  private void plan(@Nullable Instant planned) {
    if (planned == null) {
      time = null;
      return;
    }
    long nanos = hasJitter() ? ThreadLocalRandom.current().nextLong(jitter.toNanos()) : 0;
    long roomNanos = WheelScheduledExecutor.nanosBetween(planned, Instant.MAX);
    time = new Time(planned, planned.plusNanos(Math.min(nanos, roomNanos)));
  }
}
