package io.timewheel.spring.durable.internal;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** A cron expression in a zone. */
record Recurrence(CronExpression cron, ZoneId zone) {
  private static final int MAX_CRON_LENGTH = 400;

  static Recurrence of(String cron, ZoneId zone) {
    Assert.notNull(zone, "The zone of a recurring timer must not be null");
    Assert.isTrue(
        cron != null && cron.length() <= MAX_CRON_LENGTH,
        () ->
            "A cron expression must have 1 to "
                + MAX_CRON_LENGTH
                + " characters, but is '"
                + (cron == null ? null : StringUtils.truncate(cron))
                + "'");
    Recurrence recurrence = new Recurrence(CronExpression.parse(cron.strip()), zone);
    recurrence.nextAfter(Instant.EPOCH);
    return recurrence;
  }

  /** Reads what {@link #text} gave. */
  static Recurrence parse(String text) {
    int space = text.indexOf(' ');
    return new Recurrence(
        CronExpression.parse(text.substring(space + 1)), ZoneId.of(text.substring(0, space)));
  }

  /** The stored form. */
  String text() {
    return zone.getId() + " " + cron;
  }

  /** Throws if there is no such time, as for 30 February. */
  Instant nextAfter(Instant time) {
    ZonedDateTime next = cron.next(time.atZone(zone));
    if (next == null) {
      throw new IllegalArgumentException("The cron expression '" + cron + "' never comes due");
    }
    return DueTimes.check(next.toInstant());
  }
}
