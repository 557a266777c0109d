package io.timewheel.spring;

import static java.util.Objects.requireNonNull;

import io.timewheel.Timetable;
import io.timewheel.WheelScheduledExecutor;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The times of one series of a job: those of its {@link Cadence}, each put off by a random part of
 * the jitter, which may be zero. The cadence is told only of the times that it planned, so jitter
 * does not add up from run to run.
 */
final class JitteredTimes implements Timetable {
  private record Time(Instant planned, Instant due) {}

  private final Cadence cadence;
  private final Timetable timetable;
  private final Duration jitter;

  /** Of the pending or current run. Null once there are no more. */
  private volatile @Nullable Time time;

  private JitteredTimes(Cadence cadence, Duration jitter) {
    this.cadence = cadence;
    this.timetable = cadence.newTimetable();
    this.jitter = jitter;
  }

  static JitteredTimes fromTheStart(Cadence cadence, Duration jitter) {
    JitteredTimes times = new JitteredTimes(cadence, jitter);
    times.plan(times.timetable.first());
    return times;
  }

  /** A copy for a series that has been stopped, with the time at which it was due next. */
  JitteredTimes stoppedAt(@Nullable Instant due) {
    JitteredTimes copy = new JitteredTimes(cadence, jitter);
    Time last = time;
    copy.time = due == null || last == null ? null : new Time(last.planned, due);
    return copy;
  }

  /** If the pending time has passed, goes on as though a run had been due and had ended now. */
  void skipMissed() {
    Instant now = cadence.clock().instant();
    Time pending = time;
    if (pending != null && !pending.due.isAfter(now)) {
      plan(timetable.next(now, now, now));
    }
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
    // A cron would skip a time that only the jitter has made the run reach.
    Duration shift =
        cadence.hasFixedTimes() ? Duration.between(last.planned, last.due) : Duration.ZERO;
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
