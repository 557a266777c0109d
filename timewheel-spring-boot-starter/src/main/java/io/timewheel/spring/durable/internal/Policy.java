package io.timewheel.spring.durable.internal;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rules for the timers of one name.
 *
 * @param retryDelay the wait after the first failure, which doubles up to ten minutes
 * @param concurrency the most that run at once on this instance
 * @param timeout after how long a handler is interrupted, or null for never
 */
public record Policy(
    int maxAttempts, Duration retryDelay, int concurrency, @Nullable Duration timeout) {
  private static final Duration MAX_DOUBLED_DELAY = Duration.ofMinutes(10);

  /**
   * The wait before the next attempt.
   *
   * @param jitter from 0 to 1. It adds up to a quarter, so that timers which failed together do not
   *     come back together
   */
  Duration delayAfter(int failures, double jitter) {
    Duration doubled = retryDelay.multipliedBy(1L << Math.min(failures - 1, 30));
    Duration delay =
        Collections.max(List.of(retryDelay, Collections.min(List.of(doubled, MAX_DOUBLED_DELAY))));
    return delay.plusNanos((long) (delay.toNanos() * jitter / 4));
  }
}
