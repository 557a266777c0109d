package io.timewheel.spring.durable;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** One timer for {@link DurableTimers#scheduleAll}. It has either a time or a delay. */
public record NewTimer(
    String key, @Nullable Instant dueAt, @Nullable Duration delay, @Nullable Object payload) {
  /** Checks that there is a time or a delay, and not both. */
  public NewTimer {
    Assert.isTrue(
        (dueAt == null) != (delay == null),
        () -> "A durable timer needs either a time or a delay, but has " + dueAt + " and " + delay);
  }

  /** A timer that is due at a time. */
  public static NewTimer of(String key, Instant dueAt, @Nullable Object payload) {
    return new NewTimer(key, dueAt, null, payload);
  }

  /** A timer that is due a delay after the call that schedules it. */
  public static NewTimer of(String key, Duration delay, @Nullable Object payload) {
    return new NewTimer(key, null, delay, payload);
  }

  /** A timer with no payload that is due at a time. */
  public static NewTimer of(String key, Instant dueAt) {
    return of(key, dueAt, null);
  }

  /** A timer with no payload that is due after a delay. */
  public static NewTimer of(String key, Duration delay) {
    return of(key, delay, null);
  }
}
