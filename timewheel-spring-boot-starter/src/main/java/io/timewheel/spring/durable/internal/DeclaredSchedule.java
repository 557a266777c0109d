package io.timewheel.spring.durable.internal;

import io.timewheel.spring.durable.DurableScheduled;
import java.lang.reflect.Method;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.util.StringUtils;
import org.springframework.util.StringValueResolver;

/**
 * A {@link DurableScheduled} annotation with its placeholders resolved.
 *
 * @param zone null if it names none
 */
record DeclaredSchedule(String name, String cron, @Nullable ZoneId zone) {
  /** Returns null if the method is switched off, and throws if an attribute is invalid. */
  static @Nullable DeclaredSchedule of(
      DurableScheduled annotation, Class<?> beanType, Method method, StringValueResolver values) {
    UnaryOperator<String> resolve =
        text -> Objects.toString(values.resolveStringValue(text), "").strip();
    try {
      String cron = resolve.apply(annotation.cron());
      if (cron.equals(Scheduled.CRON_DISABLED)) {
        return null;
      }
      String name = resolve.apply(annotation.name());
      String zone = resolve.apply(annotation.zone());
      DeclaredSchedule schedule =
          new DeclaredSchedule(
              TimerId.checkName(name.isEmpty() ? defaultName(beanType, method) : name),
              cron,
              zone.isEmpty() ? null : ZoneId.of(zone));
      schedule.recurrence(ZoneOffset.UTC);
      return schedule;
    } catch (IllegalArgumentException | DateTimeException invalid) {
      throw new IllegalStateException(
          "Invalid @DurableScheduled on " + method + ": " + invalid.getMessage(), invalid);
    }
  }

  Recurrence recurrence(ZoneId defaultZone) {
    return Recurrence.of(cron, zone == null ? defaultZone : zone);
  }

  private static String defaultName(Class<?> beanType, Method method) {
    String name = beanType.getName().replace('$', '.') + "." + method.getName();
    while (name.length() > TimerId.MAX_NAME_LENGTH
        && StringUtils.countOccurrencesOf(name, ".") > 1) {
      name = name.substring(name.indexOf('.') + 1);
    }
    return name;
  }
}
