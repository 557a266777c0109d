package io.timewheel;

import io.timewheel.internal.engine.Runner;
import java.time.Clock;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A timetable that keeps to its clock when that is set. After a step back, a run waits out the
 * difference. After a step forward, the {@link WallClockWatch} brings it forward.
 */
final class WallClockSeries extends TimetableSeries {
  // The watch's list of series, which its lock guards.
  @Nullable WallClockSeries previous;
  @Nullable WallClockSeries next;

  WallClockSeries(
      WheelScheduledExecutor executor,
      Runnable task,
      long firstNanos,
      Timetable timetable,
      Clock clock,
      Instant first) {
    super(executor, task, firstNanos, timetable, clock, first);
  }

  @Override
  void start(Instant wall, long nowNanos) {
    WallClockWatch watch = executor.state.wallClocks;
    boolean far = WallClockWatch.isFar(WheelScheduledExecutor.nanosBetween(wall, time));
    try {
      if (far) {
        watch.add(this, wall);
      }
      super.start(wall, nowNanos);
    } catch (Throwable failure) {
      cancel(false);
      throw failure;
    }
    if (far) {
      watch.armedAt(clock, wall, nowNanos);
    }
  }

  @Override
  boolean mayBeginAt(Instant wall) {
    return !wall.isBefore(time);
  }

  @Override
  void armFor(Runner runner, Instant wall, long nowNanos, long delayNanos) {
    WallClockWatch watch = executor.state.wallClocks;
    boolean far = WallClockWatch.isFar(delayNanos);
    if (far) {
      watch.add(this, wall);
    }
    super.armFor(runner, wall, nowNanos, delayNanos);
    if (far) {
      watch.armedAt(clock, wall, nowNanos);
    }
  }

  @Override
  protected void onDone() {
    executor.state.wallClocks.remove(this);
  }

  /** Works out the delay again, from what the clock shows now. */
  void realign(Instant wall) {
    moveBy(WheelScheduledExecutor.nanosBetween(wall, time));
  }
}
