package io.timewheel.spring.durable.internal.model;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import org.springframework.scheduling.support.CronExpression;

/** The schedule of a recurring timer. */
public sealed interface Recurrence permits CronRecurrence, IntervalRecurrence {

  /** Reads what {@link #text} gave. */
  static Recurrence parse(String text) {
    int space = text.indexOf(' ');
    String first = text.substring(0, space);
    String rest = text.substring(space + 1);
    return switch (first) {
      case IntervalRecurrence.RATE -> IntervalRecurrence.rate(Duration.parse(rest));
      case IntervalRecurrence.DELAY -> IntervalRecurrence.delay(Duration.parse(rest));
      default -> new CronRecurrence(CronExpression.parse(rest), ZoneId.of(first));
    };
  }

  /** The stored form. */
  String text();

  /** The first time of a series that starts now. Throws if there is none, as for 30 February. */
  Instant nextAfter(Instant now);

  /** The first time after the end of a run, so that runs never overlap or pile up. */
  Instant next(Instant dueAt, Instant endedAt);

  /** The time that follows a run's own, even if it has passed. */
  Instant nextWithNoneLeftOut(Instant dueAt, Instant endedAt);

  /** The time for a series that was waiting for {@code former} under another schedule. */
  Instant replacing(Instant former, Instant now);
}
