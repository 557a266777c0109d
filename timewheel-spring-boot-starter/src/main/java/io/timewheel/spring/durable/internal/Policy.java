package io.timewheel.spring.durable.internal;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * The rules for the timers of one name.
 *
 * @param retryDelay the wait after the first failure, which doubles up to ten minutes
 * @param concurrency the most that run at once on this instance
 */
record Policy(int maxAttempts, Duration retryDelay, int concurrency) {
  private static final Duration MAX_RETRY_DELAY = Duration.ofMinutes(10);

  Duration delayAfter(int failures) {
    Duration doubled = retryDelay.multipliedBy(1L << Math.min(failures - 1, 30));
    return Collections.min(List.of(doubled, MAX_RETRY_DELAY));
  }
}
