package io.timewheel.spring.internal.bridge;

import io.timewheel.MissedRuns;
import io.timewheel.WheelTimer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The settings that are built into a scheduler's wheel. A null one has not been set. */
public record WheelSettings(
    @Nullable Duration tick, @Nullable Long maxPending, @Nullable MissedRuns missedRuns) {
  public static final WheelSettings NONE = new WheelSettings(null, null, null);

  /** These settings, and the other's where these have none. */
  public WheelSettings or(WheelSettings other) {
    return new WheelSettings(
        tick != null ? tick : other.tick,
        maxPending != null ? maxPending : other.maxPending,
        missedRuns != null ? missedRuns : other.missedRuns);
  }

  /** Whether this has a setting that the other lacks. */
  public boolean addsTo(WheelSettings other) {
    return (tick != null && other.tick == null)
        || (maxPending != null && other.maxPending == null)
        || (missedRuns != null && other.missedRuns == null);
  }

  /** Throws if the builder refuses a value. */
  public void applyTo(WheelTimer.Builder builder) {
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
