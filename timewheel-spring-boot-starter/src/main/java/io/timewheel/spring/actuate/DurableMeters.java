package io.timewheel.spring.actuate;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.timewheel.spring.durable.internal.handler.Handlers;
import io.timewheel.spring.durable.internal.observe.DurableFigures;
import io.timewheel.spring.durable.internal.observe.DurableMonitor;
import io.timewheel.spring.durable.internal.observe.DurableProblem;
import io.timewheel.spring.durable.internal.observe.JobFigures;
import io.timewheel.spring.durable.internal.observe.NameFigures;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Gauges of the durable jobs and timers. They are NaN while their figure cannot be read. */
final class DurableMeters {
  private static final String PREFIX = "timewheel.durable.";

  private final MeterRegistry registry;
  private final DurableMonitor monitor;
  private final Set<String> boundNames = ConcurrentHashMap.newKeySet();
  private final Set<String> boundJobs = ConcurrentHashMap.newKeySet();

  private interface Figure {
    @Nullable Long of(DurableFigures figures);
  }

  DurableMeters(MeterRegistry registry, DurableMonitor monitor) {
    this.registry = registry;
    this.monitor = monitor;
  }

  void bind() {
    total("pending", "Durable timers of all instances that are pending", DurableFigures::pending);
    total(
        "overdue",
        "Durable timers of all instances that are overdue",
        figures -> figures.counted().stream().mapToLong(NameFigures::overdue).sum());
    total(
        "parked",
        "Durable timers of all instances that are parked",
        figures -> figures.counted().stream().mapToLong(NameFigures::parked).sum());
    total(
        "undeclared",
        "Durable jobs that no live instance declares",
        figures ->
            figures.jobs().values().stream()
                .filter(job -> job.problem() == DurableProblem.UNDECLARED)
                .count());
    Gauge.builder(PREFIX + "unreadable", () -> Double.isNaN(value(DurableFigures::pending)) ? 1 : 0)
        .description("1 while the other gauges of the durable timers cannot be read")
        .register(registry);
    Handlers handlers = monitor.handlers();
    handlers.names().forEach(this::bindName);
    handlers.names().stream().filter(handlers::declares).forEach(this::bindJob);
  }

  /** A name that has no handler here gets its gauges when a total first shows it. */
  private void total(String meter, String description, Figure total) {
    gauge(
        meter,
        description,
        Tags.empty(),
        figures -> {
          figures.counted().forEach(name -> bindName(name.name()));
          figures.jobs().keySet().forEach(this::bindJob);
          return total.of(figures);
        });
  }

  private void bindName(String name) {
    if (boundNames.add(name)) {
      count(name, "pending", figures -> figures.name(name).pending());
      count(name, "overdue", figures -> figures.name(name).overdue());
      count(name, "running", figures -> figures.name(name).running());
      count(name, "retrying", figures -> figures.name(name).retrying());
      count(name, "parked", figures -> figures.name(name).parked());
      flag(name, "stuck", figures -> figures.problemOf(name) == DurableProblem.STUCK);
      flag(name, "failing", figures -> figures.isFailing(name));
      flag(name, "paused", figures -> figures.name(name).paused());
    }
  }

  private void bindJob(String name) {
    if (boundJobs.add(name)) {
      TimeGauge.builder(
              PREFIX + "success.age",
              () -> value(figures -> millisSinceSuccess(figures.jobs().get(name))),
              MILLISECONDS)
          .description("Time since a durable job last succeeded, on any instance")
          .tag("name", name)
          .register(registry);
    }
  }

  private static @Nullable Long millisSinceSuccess(@Nullable JobFigures job) {
    if (job == null || job.timer().succeededAt() == null) {
      return null;
    }
    return Math.max(0, Duration.between(job.timer().succeededAt(), job.time()).toMillis());
  }

  private void count(String name, String state, Figure count) {
    gauge(
        "timers",
        "Durable timers of all instances, by name and state",
        Tags.of("name", name, "state", state),
        count);
  }

  private void flag(String name, String meter, Function<DurableFigures, @Nullable Boolean> holds) {
    gauge(
        meter,
        "1 while a durable job, or the timers of a name, are " + meter,
        Tags.of("name", name),
        figures -> {
          Boolean known = holds.apply(figures);
          return known == null ? null : Long.valueOf(known ? 1 : 0);
        });
  }

  private void gauge(String meter, String description, Tags tags, Figure figure) {
    Gauge.builder(PREFIX + meter, () -> value(figure))
        .description(description)
        .tags(tags)
        .register(registry);
  }

  private double value(Figure figure) {
    DurableMonitor.Reading reading = monitor.read();
    Long value = reading == null || reading.figures() == null ? null : figure.of(reading.figures());
    return value == null ? Double.NaN : value.doubleValue();
  }
}
