package io.timewheel.spring.internal.job;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.spring.JobOptions;
import io.timewheel.spring.internal.bridge.LogText;
import io.timewheel.spring.internal.bridge.ScheduledMethod;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.format.datetime.standard.DurationFormatterUtils;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;
import org.springframework.util.StringValueResolver;

/** A job's name and what its {@link JobOptions} say. */
public record JobSettings(String name, @Nullable Duration timeout, Duration jitter) {
  private static final int MAX_NAME_LENGTH = 200;

  /** The settings of a job that is made at run time. */
  static JobSettings named(String name) {
    return new JobSettings(checkName(name), null, Duration.ZERO);
  }

  /** The settings of a method's job. Throws {@link IllegalStateException} if an option is bad. */
  public static JobSettings of(ScheduledMethod method, StringValueResolver placeholders) {
    JobOptions options = method.options();
    if (options == null) {
      return new JobSettings(method.name(), null, Duration.ZERO);
    }
    try {
      String name = resolve(options.name(), placeholders);
      Duration timeout = duration("timeout", resolve(options.timeout(), placeholders));
      Duration jitter = duration("jitter", resolve(options.jitter(), placeholders));
      Assert.isTrue(timeout == null || !timeout.isZero(), "timeout must be positive, but is 0");
      Assert.isTrue(
          timeout == null || !method.reactive(),
          "a timeout cannot interrupt a reactive method; use the publisher's own timeout operator");
      return new JobSettings(
          name.isEmpty() ? method.name() : checkName(name),
          timeout,
          jitter == null ? Duration.ZERO : jitter);
    } catch (IllegalArgumentException e) {
      throw new IllegalStateException(
          "Invalid @JobOptions on " + method.name() + ": " + e.getMessage(), e);
    }
  }

  JobSettings withName(String other) {
    return new JobSettings(other, timeout, jitter);
  }

  /** Names go into the log and the endpoint, so they are kept to one short line. */
  private static String checkName(String name) {
    Assert.hasText(name, "The name of a job must not be blank");
    String printable = LogText.oneLine(name);
    if (name.length() > MAX_NAME_LENGTH || !printable.equals(name)) {
      throw new IllegalArgumentException(
          "The name of a job must be one line of at most %d characters, but is '%s'"
              .formatted(MAX_NAME_LENGTH, StringUtils.truncate(printable, MAX_NAME_LENGTH)));
    }
    return name;
  }

  private static String resolve(String text, StringValueResolver placeholders) {
    return Objects.toString(placeholders.resolveStringValue(text), "").strip();
  }

  private static @Nullable Duration duration(String attribute, String text) {
    if (text.isEmpty()) {
      return null;
    }
    Duration duration;
    try {
      duration = DurationFormatterUtils.detectAndParse(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          attribute + " must be a duration such as 30s or PT30S, but is '" + text + "'", e);
    }
    Assert.isTrue(
        !duration.isNegative(), () -> attribute + " must not be negative, but is '" + text + "'");
    return Duration.ofNanos(NANOSECONDS.convert(duration)); // At most 292 years.
  }
}
