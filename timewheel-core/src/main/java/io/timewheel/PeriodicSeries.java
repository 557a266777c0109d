package io.timewheel;

import static io.timewheel.internal.wheel.Geometry.saturatedAdd;

import io.timewheel.internal.engine.Runner;

/** A series that keeps to the monotonic clock. */
abstract class PeriodicSeries extends Series {
  final long periodNanos;

  private PeriodicSeries(
      WheelScheduledExecutor executor, Runnable task, long firstNanos, long periodNanos) {
    super(executor, task, firstNanos);
    WheelTimer.Builder.requirePositive("The period or delay in ns", periodNanos);
    this.periodNanos = periodNanos;
  }

  @Override
  public final boolean isPeriodic() {
    return true;
  }

  @Override
  protected final boolean mayRearm() {
    return executor.state.periodicMayGoOn();
  }

  /** Its deadlines are whole periods apart, so it never drifts. */
  static final class FixedRate extends PeriodicSeries {
    FixedRate(WheelScheduledExecutor executor, Runnable task, long firstNanos, long periodNanos) {
      super(executor, task, firstNanos, periodNanos);
    }

    @Override
    void armNext(Runner runner, LastRun lastRun) {
      // The time at which the run began will do: a deadline since then is found in the wheel.
      long nowNanos = runner.nowNanos();
      long lastNanos = deadlineNanosUnlocked();
      if (lastRun == LastRun.NOT_STARTED) {
        nowNanos = executor.engine.clock().nowNanos();
      }
      if (lastRun == LastRun.NOT_STARTED || executor.state.missedRuns == MissedRuns.COALESCE) {
        lastNanos += Math.max(0, nowNanos - lastNanos) / periodNanos * periodNanos;
      }
      rearm(runner, saturatedAdd(lastNanos, periodNanos), nowNanos);
    }
  }

  /** Each deadline counts from the end of the run before. */
  static final class FixedDelay extends PeriodicSeries {
    FixedDelay(WheelScheduledExecutor executor, Runnable task, long firstNanos, long delayNanos) {
      super(executor, task, firstNanos, delayNanos);
    }

    @Override
    void armNext(Runner runner, LastRun lastRun) {
      long nowNanos = executor.engine.clock().nowNanos();
      rearm(runner, saturatedAdd(nowNanos, periodNanos), nowNanos);
    }
  }
}
