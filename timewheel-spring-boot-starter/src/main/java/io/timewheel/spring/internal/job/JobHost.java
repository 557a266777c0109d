package io.timewheel.spring.internal.job;

import io.timewheel.ManualTime;
import io.timewheel.MissedRuns;
import io.timewheel.WheelScheduledExecutor;
import io.timewheel.spring.internal.bridge.ErrorRouting;
import io.timewheel.spring.internal.bridge.SchedulerState;
import java.time.Clock;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What jobs need from their scheduler. Its settings may change until it is first used. */
public final class JobHost {
  private final SchedulerState state;
  private volatile SteadyClock steadyClock = new SteadyClock(null);
  private volatile boolean coalesces;

  public JobHost(SchedulerState state) {
    this.state = state;
  }

  public void setManualTime(ManualTime time) {
    steadyClock = new SteadyClock(time);
  }

  public void setMissedRuns(@Nullable MissedRuns missedRuns) {
    coalesces = missedRuns == MissedRuns.COALESCE;
  }

  ErrorRouting executors() {
    return state.executors();
  }

  Clock wallClock() {
    return state.scheduler.getClock();
  }

  SteadyClock steadyClock() {
    return steadyClock;
  }

  /** The delay until a time on the wall clock, or zero for null. */
  long nanosUntil(@Nullable Instant time) {
    return time == null ? 0 : WheelScheduledExecutor.nanosBetween(wallClock().instant(), time);
  }

  /** Whether a fixed rate runs only once for all the runs that it has missed. */
  boolean coalescesMissedRuns() {
    return coalesces;
  }
}
