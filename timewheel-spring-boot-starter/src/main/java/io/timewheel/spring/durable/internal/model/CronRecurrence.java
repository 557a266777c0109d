package io.timewheel.spring.durable.internal.model;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.util.stream.IntStream;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * A cron expression in a zone.
 *
 * <p>One that has a time in every hour keeps its pace when the clocks change. Any other goes by the
 * clock on the wall, so that a nightly job runs once each night: a time that is skipped comes at
 * the end of the gap, and one that is repeated comes only the first time.
 */
public record CronRecurrence(CronExpression cron, ZoneId zone) implements Recurrence {
  private static final int MAX_CRON_LENGTH = 400;

  /** Throws if the expression is invalid, or never comes due. */
  public static CronRecurrence of(String cron, ZoneId zone) {
    Assert.notNull(zone, "The zone of a recurring timer must not be null");
    Assert.isTrue(
        cron != null && cron.length() <= MAX_CRON_LENGTH,
        () ->
            "A cron expression must have 1 to "
                + MAX_CRON_LENGTH
                + " characters, but is '"
                + (cron == null ? null : StringUtils.truncate(cron))
                + "'");
    CronRecurrence recurrence = new CronRecurrence(CronExpression.parse(cron.strip()), zone);
    var unused = recurrence.nextAfter(Instant.EPOCH);
    return recurrence;
  }

  @Override
  public String text() {
    return zone.getId() + " " + cron;
  }

  @Override
  public Instant nextAfter(Instant now) {
    LocalDateTime local = after(LocalDateTime.ofInstant(now, zone));
    ZoneOffsetTransition change = zone.getRules().nextTransition(now.minus(Duration.ofDays(1)));
    boolean changeIsNear =
        change != null && change.getInstant().isBefore(onTheWall(local).plus(Duration.ofDays(1)));
    if (changeIsNear && hasEveryHour(local.toLocalDate())) {
      return DueTimes.check(after(now.atZone(zone)).toInstant());
    }
    while (!onTheWall(local).isAfter(now)) {
      local = after(local);
    }
    return DueTimes.check(onTheWall(local));
  }

  @Override
  public Instant next(Instant dueAt, Instant endedAt) {
    return nextAfter(endedAt.isAfter(dueAt) ? endedAt : dueAt);
  }

  @Override
  public Instant nextWithNoneLeftOut(Instant dueAt, Instant endedAt) {
    return nextAfter(dueAt);
  }

  @Override
  public Instant replacing(Instant former, Instant now) {
    return nextAfter(now);
  }

  /** The first moment at which the clock on the wall has reached a time. */
  private Instant onTheWall(LocalDateTime local) {
    ZoneOffsetTransition change = zone.getRules().getTransition(local);
    return change != null && change.isGap() ? change.getInstant() : local.atZone(zone).toInstant();
  }

  private boolean hasEveryHour(LocalDate day) {
    return IntStream.range(0, 24)
        .mapToObj(hour -> day.atTime(hour, 0))
        .allMatch(start -> after(start.minusNanos(1)).isBefore(start.plusHours(1)));
  }

  private <T extends java.time.temporal.Temporal & Comparable<? super T>> T after(T time) {
    T next = cron.next(time);
    if (next == null) {
      throw new IllegalArgumentException("The cron expression '" + cron + "' never comes due");
    }
    return next;
  }
}
