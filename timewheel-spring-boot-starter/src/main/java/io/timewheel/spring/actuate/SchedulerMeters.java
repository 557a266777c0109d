package io.timewheel.spring.actuate;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.timewheel.WheelScheduledExecutor;
import io.timewheel.WheelSnapshot;
import io.timewheel.WheelSnapshot.Totals;
import io.timewheel.spring.TimeWheelScheduler;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;

/** The meters of one scheduler in one registry. */
final class SchedulerMeters {
  private final MeterRegistry registry;
  private final TimeWheelScheduler scheduler;
  private final Tags tags;
  private final ScrapeSnapshot snapshot;

  SchedulerMeters(MeterRegistry registry, String name, TimeWheelScheduler scheduler) {
    this.registry = registry;
    this.scheduler = scheduler;
    this.tags = Tags.of("name", name);
    this.snapshot =
        new ScrapeSnapshot(
            () -> scheduler.getScheduledExecutor().snapshot(),
            System::nanoTime,
            scheduler::getClock);
  }

  void bind() {
    List<WheelSnapshot.Level> levels = scheduler.getScheduledExecutor().snapshot().levels();
    for (int i = 0; i < levels.size(); i++) {
      int level = i;
      pending(levels.get(level).name(), wheel -> wheel.levels().get(level).pending());
    }
    pending("overflow", WheelSnapshot::overflow);
    Gauge.builder("timewheel.waiting", scheduler, value(WheelSnapshot::waiting))
        .description("Due tasks that wait for a worker")
        .tags(tags)
        .register(registry);
    age(
        "waiting",
        "Time that the oldest due task has waited for a worker",
        WheelScheduledExecutor::getLongestWait);
    age(
        "running",
        "Time that the oldest run in progress has taken so far",
        WheelScheduledExecutor::getLongestRun);

    total("scheduled", "Timers armed, counting each run of a series", Totals::scheduled);
    total("fired", "Timers whose task was started", Totals::fired);
    total("cancelled", "Timers cancelled before they fired", Totals::cancelled);
    total("refused", "Tasks refused at the limit or after shutdown", Totals::refused);
    total("failed", "Tasks that threw or could not be started", Totals::failed);

    ToDoubleFunction<TimeWheelScheduler> count = value(wheel -> wheel.lateness().totalCount());
    ToDoubleFunction<WheelSnapshot> seconds = wheel -> wheel.lateness().totalSeconds();
    FunctionTimer.builder(
            "timewheel.lateness",
            scheduler,
            s -> (long) count.applyAsDouble(s),
            s -> snapshot.read(seconds),
            SECONDS)
        .description("Time from a task's deadline to its start")
        .tags(tags)
        .register(registry);
    recentLateness("p99", WheelSnapshot.Lateness::p99);
    recentLateness("peak", WheelSnapshot.Lateness::max);
  }

  private void pending(String level, ToLongFunction<WheelSnapshot> count) {
    Gauge.builder("timewheel.pending", scheduler, value(count))
        .description("Timers filed in a level of the wheel")
        .tags(tags.and("level", level))
        .register(registry);
  }

  /** Lateness is known only once a task starts. An age grows while a stall lasts. */
  private void age(
      String name, String description, Function<WheelScheduledExecutor, Duration> age) {
    TimeGauge.builder(
            "timewheel." + name + ".age",
            scheduler,
            NANOSECONDS,
            s -> (double) age.apply(s.getScheduledExecutor()).toNanos())
        .description(description)
        .tags(tags)
        .register(registry);
  }

  private void total(String name, String description, ToLongFunction<Totals> count) {
    FunctionCounter.builder(
            "timewheel." + name, scheduler, value(wheel -> count.applyAsLong(wheel.totals())))
        .description(description)
        .tags(tags)
        .register(registry);
  }

  private void recentLateness(String name, Function<WheelSnapshot.Lateness, Duration> figure) {
    TimeGauge.builder(
            "timewheel.lateness." + name,
            scheduler,
            NANOSECONDS,
            value(wheel -> figure.apply(wheel.lateness()).toNanos()))
        .description("Lateness over the last 30 to 60 seconds")
        .tags(tags)
        .register(registry);
  }

  private ToDoubleFunction<TimeWheelScheduler> value(ToLongFunction<WheelSnapshot> figure) {
    ToDoubleFunction<WheelSnapshot> meter = wheel -> (double) figure.applyAsLong(wheel);
    return unused -> snapshot.read(meter);
  }
}
