package io.timewheel.spring.durable;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Thrown by a handler to choose when its timer is tried again, in place of the backoff. It uses up
 * an attempt like any other failure, and a cancel or a schedule during the run still wins.
 */
public final class RetryTimerException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final @Nullable Instant time;
  private final Duration delay;

  /** Asks for a retry at a time. The reason becomes the timer's last error. */
  public RetryTimerException(String reason, Instant time) {
    super(reason);
    this.time = requireNonNull(time, "time");
    this.delay = Duration.ZERO;
  }

  /** Asks for a retry after a delay. The reason becomes the timer's last error. */
  public RetryTimerException(String reason, Duration delay) {
    super(reason);
    this.time = null;
    this.delay = requireNonNull(delay, "delay");
  }

  /** How long after {@code now} the retry is asked for. */
  public Duration delayFrom(Instant now) {
    return time == null ? delay : Duration.between(now, time);
  }
}
