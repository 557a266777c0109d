package io.timewheel.spring.actuate;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.timewheel.WheelSnapshot;
import io.timewheel.WheelSnapshot.Totals;
import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.durable.DurableTimers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.springframework.beans.factory.ListableBeanFactory;

/**
 * Meters for every {@link TimeWheelScheduler} bean, tagged with its {@code name}. All of them read
 * counts that the wheel keeps anyway, so they cost nothing between scrapes.
 */
public class TimeWheelMetrics implements MeterBinder {
  private final ListableBeanFactory beans;

  /** Creates meters for the schedulers among these beans. */
  public TimeWheelMetrics(ListableBeanFactory beans) {
    this.beans = beans;
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    beans
        .getBeansOfType(TimeWheelScheduler.class, false, true)
        .forEach(
            (name, scheduler) -> {
              Meters meters = new Meters(registry, scheduler, Tags.of("name", name));
              meters.bindWheel();
              meters.bindExecutor();
            });
    if (beans.getBeanNamesForType(DurableTimers.class).length > 0) {
      bindDurable(registry, new DurableCounts(beans));
    }
  }

  private static void bindDurable(MeterRegistry registry, DurableCounts counts) {
    Map<String, ToLongFunction<DurableTimers.Counts>> gauges =
        Map.of(
            "pending",
            DurableTimers.Counts::pending,
            "overdue",
            DurableTimers.Counts::overdue,
            "parked",
            DurableTimers.Counts::parked);
    gauges.forEach(
        (name, count) ->
            Gauge.builder(
                    "timewheel.durable." + name,
                    () -> {
                      DurableTimers.Counts now = counts.get();
                      return now == null ? Double.NaN : (double) count.applyAsLong(now);
                    })
                .description("Durable timers of all instances that are " + name)
                .register(registry));
  }

  private record Meters(MeterRegistry registry, TimeWheelScheduler scheduler, Tags tags) {
    void bindWheel() {
      List<WheelSnapshot.Level> levels = snapshot(scheduler).levels();
      for (int i = 0; i < levels.size(); i++) {
        int level = i;
        pending(levels.get(level).name(), wheel -> wheel.levels().get(level).pending());
      }
      pending("overflow", WheelSnapshot::overflow);
      Gauge.builder("timewheel.waiting", scheduler, s -> (double) snapshot(s).waiting())
          .description("Due tasks that wait for a worker")
          .tags(tags)
          .register(registry);
      total("scheduled", "Timers armed, counting each run of a series", Totals::scheduled);
      total("fired", "Timers whose task was started", Totals::fired);
      total("cancelled", "Timers cancelled before they fired", Totals::cancelled);
      total("refused", "Tasks refused at the limit or after shutdown", Totals::refused);
      total("failed", "Tasks that threw or could not be started", Totals::failed);
      FunctionTimer.builder(
              "timewheel.lateness",
              scheduler,
              s -> snapshot(s).lateness().totalCount(),
              s -> snapshot(s).lateness().totalSeconds(),
              SECONDS)
          .description("Time from a task's deadline to its start")
          .tags(tags)
          .register(registry);
      recentLateness("p99", WheelSnapshot.Lateness::p99);
      recentLateness("peak", WheelSnapshot.Lateness::max);
    }

    /** What Boot binds for a JDK pool, under the same names and units. */
    void bindExecutor() {
      FunctionCounter.builder(
              "executor.completed",
              scheduler,
              s -> (double) s.getScheduledExecutor().getCompletedTaskCount())
          .description("Tasks that have run to their end")
          .baseUnit(BaseUnits.TASKS)
          .tags(tags)
          .register(registry);
      executor("queued", BaseUnits.TASKS, "Tasks that have yet to start", Meters::queued);
      executor(
          "queue.remaining",
          BaseUnits.TASKS,
          "Further tasks that would be accepted",
          s -> Math.max(0, s.getScheduledExecutor().getMaxPending() - queued(s)));
      executor(
          "active",
          BaseUnits.THREADS,
          "Threads that are running a task",
          TimeWheelScheduler::getActiveCount);
      executor(
          "pool.size", BaseUnits.THREADS, "Threads in the pool", TimeWheelScheduler::getPoolSize);
      executor(
          "pool.core",
          BaseUnits.THREADS,
          "Threads that the pool keeps",
          TimeWheelScheduler::getMaxPoolSize);
      executor(
          "pool.max",
          BaseUnits.THREADS,
          "Threads that the pool may have",
          TimeWheelScheduler::getMaxPoolSize);
    }

    private void pending(String level, ToLongFunction<WheelSnapshot> count) {
      Gauge.builder("timewheel.pending", scheduler, s -> (double) count.applyAsLong(snapshot(s)))
          .description("Timers filed in a level of the wheel")
          .tags(tags.and("level", level))
          .register(registry);
    }

    private void total(String name, String description, ToLongFunction<Totals> count) {
      FunctionCounter.builder(
              "timewheel." + name, scheduler, s -> (double) count.applyAsLong(snapshot(s).totals()))
          .description(description)
          .tags(tags)
          .register(registry);
    }

    private void recentLateness(String name, Function<WheelSnapshot.Lateness, Duration> value) {
      TimeGauge.builder(
              "timewheel.lateness." + name,
              scheduler,
              NANOSECONDS,
              s -> (double) value.apply(snapshot(s).lateness()).toNanos())
          .description("Lateness over the last 30 to 60 seconds")
          .tags(tags)
          .register(registry);
    }

    private void executor(
        String name, String unit, String description, ToLongFunction<TimeWheelScheduler> value) {
      Gauge.builder("executor." + name, scheduler, s -> (double) value.applyAsLong(s))
          .description(description)
          .baseUnit(unit)
          .tags(tags)
          .register(registry);
    }

    private static long queued(TimeWheelScheduler scheduler) {
      WheelSnapshot wheel = snapshot(scheduler);
      return wheel.pending() + wheel.waiting();
    }

    private static WheelSnapshot snapshot(TimeWheelScheduler scheduler) {
      return scheduler.getScheduledExecutor().snapshot();
    }
  }
}
