package io.timewheel.spring.durable.internal;

import java.time.Duration;

/**
 * The values of the {@code timewheel.durable} properties.
 *
 * @param threads handlers that run at once on this instance
 * @param maxAttempts failed attempts after which a timer is parked
 * @param retryDelay the wait after the first failure
 */
public record DurableSettings(int threads, int maxAttempts, Duration retryDelay) {
  /** The rules for the timers of a name. At present all names have the same. */
  Policy policyOf(String name) {
    return new Policy(maxAttempts, retryDelay, threads);
  }
}
