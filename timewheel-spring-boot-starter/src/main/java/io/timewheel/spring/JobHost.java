package io.timewheel.spring;

import io.timewheel.ManualTime;
import io.timewheel.MissedRuns;
import io.timewheel.TimeSource;
import java.time.Clock;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What jobs need from their scheduler. Its settings may change until it is first used. */
final class JobHost {
  private final Supplier<ExecutorViews> executors;
  private final Supplier<Clock> wallClock;
  private volatile Clock steadyClock = steadyClock(System::nanoTime);
  private volatile boolean manualTime;
  private volatile boolean coalesces;

  JobHost(Supplier<ExecutorViews> executors, Supplier<Clock> wallClock) {
    this.executors = executors;
    this.wallClock = wallClock;
  }

  void setManualTime(ManualTime time) {
    steadyClock = steadyClock(time);
    manualTime = true;
  }

  void setMissedRuns(@Nullable MissedRuns missedRuns) {
    coalesces = missedRuns == MissedRuns.COALESCE;
  }

  ExecutorViews executors() {
    return executors.get();
  }

  Clock wallClock() {
    return wallClock.get();
  }

  /** The wheel's own time, which nobody can set. Only differences between its instants count. */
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
