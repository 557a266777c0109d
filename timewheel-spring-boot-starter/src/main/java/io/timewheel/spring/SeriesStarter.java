package io.timewheel.spring;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.spring.IntervalCadence.Kind;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;

/** Starts repeating tasks: a {@code @Scheduled} method as a job, and any other anonymously. */
final class SeriesStarter {
  private final Timetables timetables = new Timetables();
  private final JobHost host;
  final Jobs jobs;

  SeriesStarter(JobHost host) {
    this.host = host;
    this.jobs = new Jobs(host, timetables);
  }

  @Nullable ScheduledFuture<?> byTrigger(Runnable task, Trigger trigger) {
    ExecutorViews views = host.executors();
    SeriesTasks.Wrapped wrapped = views.seriesTasks.wrapTriggered(task);
    ScheduledMethod method = ScheduledMethods.find(task);
    if (method != null) {
      return jobs.add(method, wrapped, jobs.cadenceOf(trigger, method));
    }
    Clock clock = host.wallClock();
    return views.series.schedule(
        ScheduledMethods.leanest(wrapped),
        timetables.of(trigger, clock),
        clock,
        TriggerCadence.followsClock(trigger));
  }

  /** A method with nothing but an initial delay is a job too, with a series of one run. */
  ScheduledFuture<?> once(ScheduledMethod method, Runnable task, long delayNanos) {
    return jobs.add(
        method,
        host.executors().seriesTasks.wrapPeriodic(task),
        new IntervalCadence(Kind.ONCE, delayNanos, Duration.ZERO, host));
  }

  ScheduledFuture<?> atFixedRate(Runnable task, long initialNanos, Duration period) {
    ExecutorViews views = host.executors();
    SeriesTasks.Wrapped wrapped = views.seriesTasks.wrapPeriodic(task);
    ScheduledMethod method = ScheduledMethods.find(task);
    return method != null
        ? jobs.add(method, wrapped, new IntervalCadence(Kind.RATE, initialNanos, period, host))
        : views.series.scheduleAtFixedRate(
            wrapped, initialNanos, NANOSECONDS.convert(period), NANOSECONDS);
  }

  ScheduledFuture<?> withFixedDelay(Runnable task, long initialNanos, Duration delay) {
    ExecutorViews views = host.executors();
    SeriesTasks.Wrapped wrapped = views.seriesTasks.wrapPeriodic(task);
    ScheduledMethod method = ScheduledMethods.find(task);
    return method != null
        ? jobs.add(method, wrapped, new IntervalCadence(Kind.DELAY, initialNanos, delay, host))
        : views.series.scheduleWithFixedDelay(
            wrapped, initialNanos, NANOSECONDS.convert(delay), NANOSECONDS);
  }
}
