package io.timewheel.spring.actuate;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.durable.DurableTimers;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.springframework.beans.factory.ListableBeanFactory;

/**
 * Meters for every {@link TimeWheelScheduler} bean, tagged with its {@code name}. All of them read
 * counts that the wheel keeps anyway, so they cost nothing between scrapes. Boot itself binds the
 * {@code executor.*} meters.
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
        .forEach((name, scheduler) -> new SchedulerMeters(registry, name, scheduler).bind());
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
}
