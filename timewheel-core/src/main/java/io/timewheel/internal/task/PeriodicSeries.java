package io.timewheel.internal.task;

import static io.timewheel.internal.wheel.Geometry.saturatedAdd;

import io.timewheel.internal.worker.Runner;

/** A series that keeps to the monotonic clock. */
public abstract class PeriodicSeries extends Series {
  final long periodNanos;

  private PeriodicSeries(TaskContext context, Runnable task, long firstNanos, long periodNanos) {
    super(context, task, firstNanos);
    if (periodNanos <= 0) {
      throw new IllegalArgumentException(
          "The period or delay in ns must be positive, but is " + periodNanos);
    }
    this.periodNanos = periodNanos;
  }

  @Override
  public final boolean isPeriodic() {
    return true;
  }

  @Override
  protected final boolean mayRearm() {
    return context.shutdown().periodicMayGoOn();
  }

  /** Its deadlines are whole periods apart, so it never drifts. */
  public static final class FixedRate extends PeriodicSeries {
    public FixedRate(TaskContext context, Runnable task, long firstNanos, long periodNanos) {
      super(context, task, firstNanos, periodNanos);
    }

    @Override
    void armNext(Runner runner, LastRun lastRun) {
      // The time at which the run began will do: a deadline since then is found in the wheel.
      long nowNanos = runner.nowNanos();
      long lastNanos = deadlineNanosUnlocked();
      if (lastRun == LastRun.NOT_STARTED) {
        nowNanos = context.engine().clock().nowNanos();
      }
      if (lastRun == LastRun.NOT_STARTED || context.coalescesMissedRuns()) {
        lastNanos += Math.max(0, nowNanos - lastNanos) / periodNanos * periodNanos;
      }
      rearm(runner, saturatedAdd(lastNanos, periodNanos), nowNanos);
    }
  }

  /** Each deadline counts from the end of the run before. */
  public static final class FixedDelay extends PeriodicSeries {
    public FixedDelay(TaskContext context, Runnable task, long firstNanos, long delayNanos) {
      super(context, task, firstNanos, delayNanos);
    }

    @Override
    void armNext(Runner runner, LastRun lastRun) {
      long nowNanos = context.engine().clock().nowNanos();
      rearm(runner, saturatedAdd(nowNanos, periodNanos), nowNanos);
    }
  }
}
