package io.timewheel.spring.internal.job;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.Timetable;
import io.timewheel.WheelScheduledExecutor;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.format.annotation.DurationFormat;
import org.springframework.format.datetime.standard.DurationFormatterUtils;

/** A fixed rate, a fixed delay or a single run, on the monotonic clock. */
final class IntervalRule implements ScheduleRule, Timetable {
  enum Kind {
    RATE,
    DELAY,
    ONCE
  }

  private final Kind kind;
  private final JobHost host;
  private final long initialNanos;
  private final Instant first;
  private final Duration period;

  /** The first run is {@code initialNanos} from now. The period of a single run is not used. */
  IntervalRule(Kind kind, long initialNanos, Duration period, JobHost host) {
    this.first = host.steadyClock().instant().plusNanos(Math.max(0, initialNanos));
    if (kind != Kind.ONCE && period.compareTo(Duration.ZERO) <= 0) {
      throw new IllegalArgumentException("The period or delay must be positive, but is " + period);
    }
    this.kind = kind;
    this.host = host;
    this.initialNanos = initialNanos;
    this.period = Duration.ofNanos(NANOSECONDS.convert(period)); // At most 292 years.
  }

  /**
   * A null start means now. The two clocks are read one straight after the other, so however long
   * the job then takes to set up, its times are not late.
   */
  static IntervalRule startingAt(
      @Nullable Instant start, Kind kind, Duration period, JobHost host) {
    return new IntervalRule(kind, host.nanosUntil(start), period, host);
  }

  /** Such as "1h30m". */
  static String format(Duration duration) {
    return DurationFormatterUtils.print(duration, DurationFormat.Style.COMPOSITE);
  }

  @Override
  public String description() {
    return switch (kind) {
      case RATE -> "every " + format(period);
      case DELAY -> format(period) + " after each run";
      case ONCE -> "once";
    };
  }

  @Override
  public Instant startOf(JobRun run) {
    return SteadyClock.instantAt(run.startNanos);
  }

  @Override
  public Clock clock() {
    return host.steadyClock();
  }

  @Override
  public Timetable newTimetable() {
    return this;
  }

  @Override
  public boolean hasFixedTimes() {
    return kind == Kind.RATE;
  }

  @Override
  public boolean isPeriodic() {
    return kind != Kind.ONCE;
  }

  /** A rate or delay without jitter is the same series to the executor as an anonymous one. */
  @Override
  public boolean usesTimetable(JitteredTimes times) {
    return kind == Kind.ONCE || times.hasJitter();
  }

  @Override
  public @Nullable ScheduledFuture<?> start(
      WheelScheduledExecutor executor, Runnable task, JitteredTimes times) {
    Instant due = times.first();
    if (due == null || usesTimetable(times)) {
      return executor.schedule(task, times, clock(), false);
    }
    long delayNanos = WheelScheduledExecutor.nanosBetween(clock().instant(), due);
    return kind == Kind.RATE
        ? executor.scheduleAtFixedRate(task, delayNanos, period.toNanos(), NANOSECONDS)
        : executor.scheduleWithFixedDelay(task, delayNanos, period.toNanos(), NANOSECONDS);
  }

  @Override
  public boolean isSameAs(ScheduleRule other) {
    return other instanceof IntervalRule that
        && kind == that.kind
        && period.equals(that.period)
        && initialNanos == that.initialNanos;
  }

  @Override
  public Instant first() {
    return first;
  }

  @Override
  public @Nullable Instant next(Instant scheduled, Instant started, Instant finished) {
    return switch (kind) {
      case RATE ->
          wholePeriodAfter(
              host.coalescesMissedRuns() && started.isAfter(scheduled) ? started : scheduled);
      case DELAY -> finished.plus(period);
      case ONCE -> null;
    };
  }

  private Instant wholePeriodAfter(Instant time) {
    long periods = WheelScheduledExecutor.nanosBetween(first, time) / period.toNanos();
    return first.plus(period.multipliedBy(periods + 1));
  }
}
