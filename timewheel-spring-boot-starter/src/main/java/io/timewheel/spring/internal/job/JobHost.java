package io.timewheel.spring.internal.job;

import io.timewheel.ManualTime;
import io.timewheel.MissedRuns;
import io.timewheel.TimeSource;
import io.timewheel.spring.internal.bridge.ErrorRouting;
import io.timewheel.spring.internal.bridge.SchedulerState;
import java.time.Clock;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/** What jobs need from their scheduler. Its settings may change until it is first used. */
public final class JobHost {
  private final SchedulerState state;
  private volatile Clock steadyClock = steadyClock(System::nanoTime);
  private volatile boolean manualTime;
  private volatile boolean coalesces;

  public JobHost(SchedulerState state) {
    this.state = state;
  }

  public void setManualTime(ManualTime time) {
    steadyClock = steadyClock(time);
    manualTime = true;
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

  /** The wheel's monotonic time, as a clock. Only differences between its instants count. */
  Clock steadyClock() {
    return steadyClock;
  }

  boolean isOnManualTime() {
    return manualTime;
  }

  /** Whether a fixed rate runs only once for all the runs that it has missed. */
  boolean coalescesMissedRuns() {
    return coalesces;
  }

  private static Clock steadyClock(TimeSource time) {
    long originNanos = time.nanoTime();
    InstantSource source = () -> Instant.EPOCH.plusNanos(time.nanoTime() - originNanos);
    return source.withZone(ZoneOffset.UTC);
  }
}
