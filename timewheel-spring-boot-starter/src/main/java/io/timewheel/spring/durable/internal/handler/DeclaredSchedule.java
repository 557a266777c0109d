package io.timewheel.spring.durable.internal.handler;

import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.internal.model.CronRecurrence;
import io.timewheel.spring.durable.internal.model.DueTimes;
import io.timewheel.spring.durable.internal.model.IntervalRecurrence;
import io.timewheel.spring.durable.internal.model.Recurrence;
import io.timewheel.spring.durable.internal.model.TimerId;
import java.lang.reflect.Method;
import java.time.Clock;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.format.annotation.DurationFormat;
import org.springframework.format.datetime.standard.DurationFormatterUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;
import org.springframework.util.StringValueResolver;

/**
 * A {@link DurableScheduled} annotation with its placeholders resolved.
 *
 * @param inZone gives the recurrence, with the zone for an expression that names none
 * @param initialDelay null for a cron expression
 */
public record DeclaredSchedule(
    String name, Function<ZoneId, Recurrence> inZone, @Nullable Duration initialDelay) {

  /** Returns null if the method is switched off, and throws if an attribute is invalid. */
  static @Nullable DeclaredSchedule of(
      DurableScheduled annotation, HandlerBean bean, Method method, StringValueResolver values) {
    UnaryOperator<String> resolve =
        text -> Objects.toString(values.resolveStringValue(text), "").strip();
    try {
      String cron = resolve.apply(annotation.cron());
      String delay = resolve.apply(annotation.fixedDelay());
      String rate = resolve.apply(annotation.fixedRate());
      String initialDelay = resolve.apply(annotation.initialDelay());
      Assert.isTrue(
          Stream.of(cron, delay, rate).filter(StringUtils::hasLength).count() == 1,
          () ->
              "It needs exactly one of cron, fixedDelay and fixedRate, but they are '"
                  + cron
                  + "', '"
                  + delay
                  + "' and '"
                  + rate
                  + "'. For a single run, call DurableTimers.scheduleIfAbsent");
      if (cron.equals(Scheduled.CRON_DISABLED)) {
        return null;
      }
      String given = resolve.apply(annotation.name());
      String name = TimerId.checkName(given.isEmpty() ? defaultName(bean.type(), method) : given);
      if (!cron.isEmpty()) {
        Assert.isTrue(
            initialDelay.isEmpty(),
            () -> "A cron expression takes no initialDelay, but has '" + initialDelay + "'");
        return ofCron(name, cron, resolve.apply(annotation.zone()));
      }
      Recurrence interval =
          rate.isEmpty()
              ? IntervalRecurrence.delay(duration("fixedDelay", delay))
              : IntervalRecurrence.rate(duration("fixedRate", rate));
      return new DeclaredSchedule(
          name,
          zone -> interval,
          initialDelay.isEmpty() ? Duration.ZERO : duration("initialDelay", initialDelay));
    } catch (IllegalArgumentException | DateTimeException invalid) {
      throw new IllegalStateException(
          "Invalid @DurableScheduled on " + bean.describe(method) + ": " + invalid.getMessage(),
          invalid);
    }
  }

  /** The recurrence, in the clock's zone if the annotation names none. */
  public Recurrence recurrence(Clock clock) {
    return inZone.apply(clock.getZone());
  }

  /** The first time of a job that is not stored yet. */
  public Instant firstTime(Clock clock, Instant now) {
    return initialDelay == null
        ? recurrence(clock).nextAfter(now)
        : DueTimes.after(now, initialDelay);
  }

  boolean hasTimesOf(@Nullable DeclaredSchedule other) {
    return other != null
        && inZone.apply(ZoneOffset.UTC).text().equals(other.inZone.apply(ZoneOffset.UTC).text());
  }

  private static DeclaredSchedule ofCron(String name, String cron, String zone) {
    CronRecurrence parsed = CronRecurrence.of(cron, zone.isEmpty() ? ZoneOffset.UTC : zone(zone));
    return new DeclaredSchedule(
        name, clocks -> zone.isEmpty() ? new CronRecurrence(parsed.cron(), clocks) : parsed, null);
  }

  /** {@code Scheduled} also takes the spellings of {@code TimeZone}, such as PST and GMT+5:30. */
  private static ZoneId zone(String text) {
    try {
      return ZoneId.of(text);
    } catch (DateTimeException unknown) {
      return StringUtils.parseTimeZoneString(text).toZoneId();
    }
  }

  private static Duration duration(String attribute, String text) {
    try {
      return DurationFormatterUtils.detectAndParse(text, DurationFormat.Unit.MILLIS);
    } catch (IllegalArgumentException invalid) {
      throw new IllegalArgumentException(
          attribute + " must be a duration such as 30s, PT5M or 500, but is '" + text + "'",
          invalid);
    }
  }

  private static String defaultName(Class<?> beanType, Method method) {
    String name = (beanType.getName() + "." + method.getName()).replace('$', '.');
    while (name.length() > TimerId.MAX_NAME_LENGTH
        && StringUtils.countOccurrencesOf(name, ".") > 1) {
      name = name.substring(name.indexOf('.') + 1);
    }
    return name;
  }
}
