package io.timewheel.spring.actuate;

import io.timewheel.spring.durable.internal.observe.DurableMonitor;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Whether the endpoint could read the durable timers.
 *
 * @param readable false while their database fails or hangs
 * @param ageMillis the time since the last reading that succeeded, or null if none has
 * @param countAgeMillis the same for the counts that need the whole table
 */
public record DurableStatus(
    boolean readable, @Nullable Long ageMillis, @Nullable Long countAgeMillis) {

  static DurableStatus of(DurableMonitor.Reading reading) {
    return new DurableStatus(
        reading.figures() != null, millis(reading.age()), millis(reading.censusAge()));
  }

  private static @Nullable Long millis(@Nullable Duration age) {
    return age == null ? null : age.toMillis();
  }
}
