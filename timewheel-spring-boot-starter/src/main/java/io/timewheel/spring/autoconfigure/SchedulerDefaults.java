package io.timewheel.spring.autoconfigure;

import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.internal.bridge.WheelDefaults;
import io.timewheel.spring.internal.bridge.WheelSettings;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Gives {@code timewheel.*} to the application's main {@link TimeWheelScheduler}, whether the
 * starter or the application declares it. What the bean has set for itself stays.
 */
final class SchedulerDefaults implements WheelDefaults {
  private final ObjectProvider<TimeWheelProperties> properties;
  private final ConfigurableListableBeanFactory beans;

  SchedulerDefaults(
      ObjectProvider<TimeWheelProperties> properties, ConfigurableListableBeanFactory beans) {
    this.properties = properties;
    this.beans = beans;
  }

  @Override
  public WheelSettings forScheduler(String beanName) {
    if (SchedulerBeans.isOnlyForQualifiedUse(beans, beanName)) {
      return WheelSettings.NONE;
    }
    TimeWheelProperties set = properties.getObject();
    TimeWheelProperties unset = new TimeWheelProperties();
    return new WheelSettings(
        set.getTick().equals(unset.getTick()) ? null : set.getTick(),
        set.getMaxPending(),
        set.getMissedRuns() == unset.getMissedRuns() ? null : set.getMissedRuns());
  }
}
