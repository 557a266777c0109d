package io.timewheel.spring.durable.internal.model;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/**
 * A fixed rate or a fixed delay.
 *
 * @param fixedRate whether the period runs from one due time to the next, and not from the end of a
 *     run
 */
public record IntervalRecurrence(Duration period, boolean fixedRate) implements Recurrence {
  static final String RATE = "fixedRate";
  static final String DELAY = "fixedDelay";

  private static final Duration SHORTEST = Duration.ofMillis(1);
  private static final Duration LONGEST = Duration.ofDays(36_500);

  /** Throws if the period is out of range. */
  public IntervalRecurrence {
    if (period == null || period.compareTo(SHORTEST) < 0 || period.compareTo(LONGEST) > 0) {
      throw new IllegalArgumentException(
          "The "
              + (fixedRate ? "rate" : "delay")
              + " of a recurring timer must be from 1 ms to 36,500 days, but is "
              + period);
    }
  }

  /** From one due time to the next. */
  public static IntervalRecurrence rate(Duration period) {
    return new IntervalRecurrence(period, true);
  }

  /** From the end of one run to the start of the next. */
  public static IntervalRecurrence delay(Duration period) {
    return new IntervalRecurrence(period, false);
  }

  @Override
  public String text() {
    return (fixedRate ? RATE : DELAY) + " " + period;
  }

  @Override
  public Instant nextAfter(Instant now) {
    return DueTimes.after(now, period);
  }

  @Override
  public Instant next(Instant dueAt, Instant endedAt) {
    if (!fixedRate) {
      return nextAfter(endedAt);
    }
    long passed = Math.max(0, Duration.between(dueAt, endedAt).dividedBy(period));
    return DueTimes.after(dueAt, period.multipliedBy(passed + 1));
  }

  @Override
  public Instant nextWithNoneLeftOut(Instant dueAt, Instant endedAt) {
    return nextAfter(fixedRate ? dueAt : endedAt);
  }

  /** A new period never puts off the run that was next. */
  @Override
  public Instant replacing(Instant former, Instant now) {
    return Collections.min(List.of(former, nextAfter(now)));
  }
}
