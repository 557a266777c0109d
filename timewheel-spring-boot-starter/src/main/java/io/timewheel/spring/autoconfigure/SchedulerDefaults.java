package io.timewheel.spring.autoconfigure;

import io.timewheel.spring.TimeWheelScheduler;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Applies {@code timewheel.*} to the application's main {@link TimeWheelScheduler}, whether the
 * starter or the application declares it. What the bean has set for itself stays.
 */
final class SchedulerDefaults implements BeanPostProcessor {
  private static final Log logger = LogFactory.getLog(TimeWheelAutoConfiguration.class);

  private final ObjectProvider<TimeWheelProperties> properties;
  private final ConfigurableListableBeanFactory beans;

  SchedulerDefaults(
      ObjectProvider<TimeWheelProperties> properties, ConfigurableListableBeanFactory beans) {
    this.properties = properties;
    this.beans = beans;
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof TimeWheelScheduler scheduler
        && !SchedulerBeans.isOnlyForQualifiedUse(beans, name)) {
      TimeWheelProperties set = properties.getObject();
      TimeWheelProperties unset = new TimeWheelProperties();
      try {
        scheduler.setDefaults(
            set.getTick().equals(unset.getTick()) ? null : set.getTick(),
            set.getMaxPending(),
            set.getMissedRuns() == unset.getMissedRuns() ? null : set.getMissedRuns());
      } catch (IllegalStateException inUse) {
        logger.warn(
            "The timewheel.* properties are not applied to the bean '"
                + name
                + "', because the method that declares it has already used it. Use it only once it is a bean.");
      }
    }
    return bean;
  }
}
