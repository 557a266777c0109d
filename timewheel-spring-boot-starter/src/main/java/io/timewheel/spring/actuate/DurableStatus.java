package io.timewheel.spring.actuate;

import io.timewheel.spring.durable.internal.observe.DurableCounts;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Whether the endpoint could count the durable timers.
 *
 * @param readable false while their database fails or hangs
 * @param ageMillis the time since the last count that succeeded, or null if none has
 */
public record DurableStatus(boolean readable, @Nullable Long ageMillis) {
  /** Null if durable timers are not set up. */
  static @Nullable DurableStatus of(DurableCounts.@Nullable Reading reading) {
    if (reading == null) {
      return null;
    }
    Duration age = reading.age();
    return new DurableStatus(reading.byName() != null, age == null ? null : age.toMillis());
  }
}
