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
  private final long jitterNanos;

  /** Of the pending or current run. Null once there are no more. */
  private volatile @Nullable Time time;

  private volatile boolean triesAgain;

  private JitteredTimes(ScheduleRule rule, long jitterNanos) {
    this.rule = rule;
    this.timetable = rule.newTimetable();
    this.jitterNanos = jitterNanos;
  }

  static JitteredTimes fromTheStart(ScheduleRule rule, Duration jitter) {
    JitteredTimes times = new JitteredTimes(rule, jitter.toNanos());
    times.plan(times.timetable.first());
    return times;
  }

  /** A copy for a series that has been stopped, with the time at which it was due next. */
  JitteredTimes stoppedAt(@Nullable Instant due) {
    JitteredTimes copy = new JitteredTimes(rule, jitterNanos);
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
    return jitterNanos > 0;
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
    if (jitterNanos > 0 && rule.hasFixedTimes()) {
      // Take the jitter out, or a cron would skip its next time when a late run reaches past it.
      Duration shift = Duration.between(last.planned, last.due);
      plan(timetable.next(last.planned, started.minus(shift), finished.minus(shift)));
    } else {
      plan(timetable.next(last.planned, started, finished));
    }
    return first();
  }

  private void plan(@Nullable Instant planned) {
    time =
        planned == null ? null : new Time(planned, jitterNanos > 0 ? withJitter(planned) : planned);
  }

  private Instant withJitter(Instant planned) {
    long roomNanos = WheelScheduledExecutor.nanosBetween(planned, Instant.MAX);
    return planned.plusNanos(
        Math.min(ThreadLocalRandom.current().nextLong(jitterNanos), roomNanos));
  }
}
