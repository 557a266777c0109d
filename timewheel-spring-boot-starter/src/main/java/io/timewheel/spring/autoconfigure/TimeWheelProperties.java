package io.timewheel.spring.autoconfigure;

import io.timewheel.MissedRuns;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;

/** The settings of the scheduler. */
@ConfigurationProperties("timewheel")
public class TimeWheelProperties {
  /** Whether to run Spring's task scheduling on the timing wheel. */
  @Allowed("true or false")
  private boolean enabled = true;

  /**
   * Width of a slot, and the most that a task is held back to share a wake-up with others. From
   * 100us to 10s; a bare number is milliseconds.
   */
  @Allowed(
      value = "a duration from 100us to 10s in whole units, such as 500us or 1ms",
      min = "100us",
      max = "10s")
  private Duration tick = Duration.ofMillis(1);

  /**
   * Number of pending and waiting tasks at which new ones are refused. The default is the maximum
   * heap divided by 100 bytes.
   */
  @Allowed(value = "a whole number of at least 1", min = "1")
  private @Nullable Long maxPending;

  /** Whether a fixed-rate task makes up every run that it missed, or runs once for all of them. */
  @Allowed("catch-up or coalesce")
  private MissedRuns missedRuns = MissedRuns.CATCH_UP;

  public boolean isEnabled() {
    return enabled;
  }

  public void setEnabled(boolean enabled) {
    this.enabled = enabled;
  }

  public Duration getTick() {
    return tick;
  }

  public void setTick(Duration tick) {
    this.tick = tick;
  }

  public @Nullable Long getMaxPending() {
    return maxPending;
  }

  public void setMaxPending(@Nullable Long maxPending) {
    this.maxPending = maxPending;
  }

  public MissedRuns getMissedRuns() {
    return missedRuns;
  }

  public void setMissedRuns(MissedRuns missedRuns) {
    this.missedRuns = missedRuns;
  }
}
