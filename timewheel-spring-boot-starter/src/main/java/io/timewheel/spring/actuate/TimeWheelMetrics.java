package io.timewheel.spring.actuate;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.durable.internal.observe.DurableMonitor;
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
    beans
        .getBeanProvider(DurableMonitor.class)
        .ifAvailable(monitor -> monitor.whenAttached(new DurableMeters(registry, monitor)::bind));
  }
}
