package io.timewheel.spring.internal.job;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.WheelScheduledExecutor;
import io.timewheel.spring.internal.bridge.ErrorRouting;
import io.timewheel.spring.internal.bridge.ScheduledMethod;
import io.timewheel.spring.internal.bridge.ScheduledMethods;
import io.timewheel.spring.internal.bridge.SeriesTracing;
import io.timewheel.spring.internal.bridge.Timetables;
import io.timewheel.spring.internal.job.IntervalRule.Kind;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;

/** Starts repeating tasks: a {@code @Scheduled} method as a job, and any other anonymously. */
public final class SeriesStarter {
  private final Timetables timetables = new Timetables();
  private final JobHost host;
  public final Jobs jobs;

  public SeriesStarter(JobHost host) {
    this.host = host;
    this.jobs = new Jobs(host, timetables);
  }

  public @Nullable ScheduledFuture<?> byTrigger(Runnable task, Trigger trigger) {
    ErrorRouting executors = host.executors();
    Runnable wrapper = executors.tracing.wrapTriggered(task);
    ScheduledMethod method = ScheduledMethods.find(task);
    if (method != null) {
      return jobs.add(method, wrapper, jobs.ruleOf(trigger, method));
    }
    Runnable toRun = SeriesTracing.wrapperIfTraced(task, wrapper);
    Clock clock = host.wallClock();
    return executors
        .forSeriesOf(toRun)
        .schedule(toRun, timetables.of(trigger, clock), clock, TriggerRule.followsClock(trigger));
  }

  /** A method with nothing but an initial delay is a job too, with a series of one run. */
  public ScheduledFuture<?> once(ScheduledMethod method, Runnable task, Instant start) {
    Runnable wrapper = host.executors().tracing.wrapPeriodic(task);
    return jobs.add(
        method, wrapper, IntervalRule.startingAt(start, Kind.ONCE, Duration.ZERO, host));
  }

  /** A null start means now. */
  public ScheduledFuture<?> atFixedRate(Runnable task, @Nullable Instant start, Duration period) {
    return periodic(Kind.RATE, task, start, period);
  }

  /** A null start means now. */
  public ScheduledFuture<?> withFixedDelay(Runnable task, @Nullable Instant start, Duration delay) {
    return periodic(Kind.DELAY, task, start, delay);
  }

  private ScheduledFuture<?> periodic(
      Kind kind, Runnable task, @Nullable Instant start, Duration period) {
    ErrorRouting executors = host.executors();
    Runnable wrapper = executors.tracing.wrapPeriodic(task);
    ScheduledMethod method = ScheduledMethods.find(task);
    if (method != null) {
      return jobs.add(method, wrapper, IntervalRule.startingAt(start, kind, period, host));
    }
    Runnable toRun = SeriesTracing.wrapperIfTraced(task, wrapper);
    WheelScheduledExecutor executor = executors.forSeriesOf(toRun);
    long periodNanos = NANOSECONDS.convert(period);
    // Last of all: any time between this and the executor's call makes every run of a rate late.
    long initialNanos = host.nanosUntil(start);
    return kind == Kind.RATE
        ? executor.scheduleAtFixedRate(toRun, initialNanos, periodNanos, NANOSECONDS)
        : executor.scheduleWithFixedDelay(toRun, initialNanos, periodNanos, NANOSECONDS);
  }
}
