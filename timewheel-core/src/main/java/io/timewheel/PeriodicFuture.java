package io.timewheel;

import org.jspecify.annotations.Nullable;

/**
 * A fixed-rate or fixed-delay series. It is armed again only after a run, so runs never overlap.
 */
final class PeriodicFuture extends TaskFuture<@Nullable Void> {
  private final long period;
  private final boolean fixedRate;

  /** When the current run began. Only kept if missed runs are coalesced. */
  private long started;

  PeriodicFuture(
      WheelScheduledExecutor executor, Runnable task, long first, long period, boolean fixedRate) {
    super(executor, task, false, first);
    this.period = period;
    this.fixedRate = fixedRate;
  }

  @Override
  public boolean isPeriodic() {
    return true;
  }

  @Override
  @Nullable Object call(Object body) throws Exception {
    if (executor.state.missedRuns == MissedRuns.COALESCE) {
      started = stripe.engine.now();
    }
    return super.call(body);
  }

  @Override
  void finish(@Nullable Object result, @Nullable Throwable failure) {
    if (failure == null) {
      long now = stripe.engine.now();
      long next = next(started, now);
      if (rearm(true, deadline, next, next <= now)) {
        return;
      }
      cancel(false);
    }
    super.finish(result, failure);
  }

  /** A series outlives a run that could not start. It resumes at its next time in the future. */
  @Override
  void refused(Throwable cause, long firedDeadline) {
    long now = stripe.engine.now();
    long next = fixedRate ? gridPointAfter(firedDeadline, now) : Geometry.saturatedAdd(now, period);
    if (!rearm(false, firedDeadline, next, false) && !mayRearm()) {
      cancel(false);
    }
  }

  private long next(long covered, long now) {
    return fixedRate ? gridPointAfter(deadline, covered) : Geometry.saturatedAdd(now, period);
  }

  private long gridPointAfter(long gridPoint, long time) {
    long missed = Math.max(0, time - gridPoint);
    return Geometry.saturatedAdd(gridPoint + missed - missed % period, period);
  }
}
