package io.timewheel.spring.internal.job;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.spring.internal.bridge.ErrorRouting;
import io.timewheel.spring.internal.bridge.ScheduledMethod;
import io.timewheel.spring.internal.bridge.ScheduledMethods;
import io.timewheel.spring.internal.bridge.SeriesTracing;
import io.timewheel.spring.internal.bridge.Timetables;
import io.timewheel.spring.internal.job.IntervalRule.Kind;
import java.time.Clock;
import java.time.Duration;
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
    ErrorRouting views = host.executors();
    Runnable wrapped = views.tracing.wrapTriggered(task);
    ScheduledMethod method = ScheduledMethods.find(task);
    if (method != null) {
      return jobs.add(method, wrapped, jobs.ruleOf(trigger, method));
    }
    Clock clock = host.wallClock();
    return views.forWrappedSeries.schedule(
        SeriesTracing.named(task, wrapped),
        timetables.of(trigger, clock),
        clock,
        TriggerRule.followsClock(trigger));
  }

  /** A method with nothing but an initial delay is a job too, with a series of one run. */
  public ScheduledFuture<?> once(ScheduledMethod method, Runnable task, long delayNanos) {
    return jobs.add(
        method,
        host.executors().tracing.wrapPeriodic(task),
        new IntervalRule(Kind.ONCE, delayNanos, Duration.ZERO, host));
  }

  public ScheduledFuture<?> atFixedRate(Runnable task, long initialNanos, Duration period) {
    ErrorRouting views = host.executors();
    Runnable wrapped = views.tracing.wrapPeriodic(task);
    ScheduledMethod method = ScheduledMethods.find(task);
    return method != null
        ? jobs.add(method, wrapped, new IntervalRule(Kind.RATE, initialNanos, period, host))
        : views.forWrappedSeries.scheduleAtFixedRate(
            SeriesTracing.named(task, wrapped),
            initialNanos,
            NANOSECONDS.convert(period),
            NANOSECONDS);
  }

  public ScheduledFuture<?> withFixedDelay(Runnable task, long initialNanos, Duration delay) {
    ErrorRouting views = host.executors();
    Runnable wrapped = views.tracing.wrapPeriodic(task);
    ScheduledMethod method = ScheduledMethods.find(task);
    return method != null
        ? jobs.add(method, wrapped, new IntervalRule(Kind.DELAY, initialNanos, delay, host))
        : views.forWrappedSeries.scheduleWithFixedDelay(
            SeriesTracing.named(task, wrapped),
            initialNanos,
            NANOSECONDS.convert(delay),
            NANOSECONDS);
  }
}
