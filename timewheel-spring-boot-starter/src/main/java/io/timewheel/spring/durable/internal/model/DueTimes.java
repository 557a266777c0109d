package io.timewheel.spring.durable.internal.model;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import org.springframework.util.Assert;

/** The times that every database can hold. */
public final class DueTimes {
  /** Later than any timer. */
  public static final Instant END = Instant.parse("9999-01-01T00:00:00Z");

  /** The due time of a requested run. It is before any that a caller can set. */
  public static final Instant AT_ONCE = Instant.EPOCH.minusSeconds(1);

  /** Clocks that differ by more than this are taken to be wrong. */
  public static final Duration CLOCK_SKEW = Duration.ofMinutes(1);

  private DueTimes() {}

  /** Returns the time rounded up to a microsecond, so that storing it cannot make a timer early. */
  public static Instant check(Instant dueAt) {
    Assert.isTrue(
        dueAt != null && !dueAt.isBefore(Instant.EPOCH) && dueAt.isBefore(END),
        () -> "A durable timer must be due between 1970 and 9998, but is due at " + dueAt);
    return dueAt.plusNanos(999).truncatedTo(ChronoUnit.MICROS);
  }

  /** The same for a delay. A negative one counts as none. */
  public static Instant after(Instant now, Duration delay) {
    Assert.isTrue(
        delay != null && delay.compareTo(untilTheEnd(now)) <= 0,
        () -> "A durable timer must be due by the end of 9998, but its delay is " + delay);
    return check(delay.isNegative() ? now : now.plus(delay));
  }

  /** The same for a delay that cannot be refused: one that is too long is cut short. */
  public static Instant afterAtMost(Instant now, Duration delay) {
    return after(now, Collections.min(List.of(delay, untilTheEnd(now))));
  }

  /** The time between two readings of a clock, which may have been set back. */
  public static Duration elapsed(Instant start, Instant end) {
    return end.isBefore(start) ? Duration.ZERO : Duration.between(start, end);
  }

  private static Duration untilTheEnd(Instant now) {
    return Duration.ofSeconds(END.getEpochSecond() - now.getEpochSecond() - 1);
  }
}
