package io.timewheel.spring.durable;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * The values of the {@code timewheel.durable} properties.
 *
 * @param threads handlers that run at once on this instance
 * @param maxAttempts failed attempts after which a timer is parked
 * @param retryDelay the wait after the first failure, which doubles up to {@link #MAX_RETRY_DELAY}
 */
public record DurableSettings(int threads, int maxAttempts, Duration retryDelay) {
  /** The longest wait between two attempts. */
  public static final Duration MAX_RETRY_DELAY = Duration.ofMinutes(10);

  Duration delayAfter(int failures) {
    Duration doubled = retryDelay.multipliedBy(1L << Math.min(failures - 1, 30));
    return Collections.min(List.of(doubled, MAX_RETRY_DELAY));
  }
}
