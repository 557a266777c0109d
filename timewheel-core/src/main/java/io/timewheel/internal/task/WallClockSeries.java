package io.timewheel.internal.task;

import io.timewheel.internal.worker.Runner;
import java.time.Clock;
import java.time.Instant;

/**
 * A timetable that keeps to its clock when that is set. After a step back, a run waits out the
 * difference. After a step forward, the {@link WallClockWatch} brings it forward.
 */
public final class WallClockSeries extends TimetableSeries {
  private final WallClockWatch watch;

  public WallClockSeries(
      TaskContext context,
      Runnable task,
      long firstNanos,
      NextTime timetable,
      Clock clock,
      Instant first,
      WallClockWatch watch) {
    super(context, task, firstNanos, timetable, clock, first);
    this.watch = watch;
  }

  @Override
  public void start(Instant wall, long nowNanos) {
    boolean far = WallClockWatch.isFar(Instants.nanosBetween(wall, time));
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
    watch.remove(this);
  }
}
