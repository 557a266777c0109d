package io.timewheel.spring;

import io.timewheel.MissedRuns;
import io.timewheel.WheelTimer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The settings that are built into a scheduler's wheel. A null one has not been set. */
record WheelSettings(
    @Nullable Duration tick, @Nullable Long maxPending, @Nullable MissedRuns missedRuns) {
  static final WheelSettings NONE = new WheelSettings(null, null, null);

  /** These settings, and the other's where these have none. */
  WheelSettings or(WheelSettings other) {
    return new WheelSettings(
        tick != null ? tick : other.tick,
        maxPending != null ? maxPending : other.maxPending,
        missedRuns != null ? missedRuns : other.missedRuns);
  }

  /** Throws if the builder refuses a value. */
  void applyTo(WheelTimer.Builder builder) {
    if (tick != null) {
      builder.tick(tick);
    }
    if (maxPending != null) {
      builder.maxPending(maxPending);
    }
    if (missedRuns != null) {
      builder.missedRuns(missedRuns);
    }
  }
}
