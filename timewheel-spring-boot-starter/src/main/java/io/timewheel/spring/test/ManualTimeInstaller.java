package io.timewheel.spring.test;

import io.timewheel.ManualTime;
import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.durable.internal.DatabaseTimers;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.Assert;

/** Puts the schedulers and the durable timers on manual time. */
final class ManualTimeInstaller implements BeanPostProcessor, SmartInitializingSingleton {
  private final ManualTime time;
  private final ConfigurableListableBeanFactory beans;

  ManualTimeInstaller(ManualTime time, ConfigurableListableBeanFactory beans) {
    this.time = time;
    this.beans = beans;
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof TimeWheelScheduler scheduler) {
      scheduler.setManualTime(time);
    } else if (bean instanceof DatabaseTimers timers) {
      timers.setManualTime(time);
    }
    return bean;
  }

  @Override
  public void afterSingletonsInstantiated() {
    Assert.state(
        !beans.getBeansOfType(TimeWheelScheduler.class).isEmpty()
            || beans.getBeanNamesForType(DatabaseTimers.class).length > 0,
        "@EnableManualTime found no TimeWheelScheduler: timewheel.enabled is false, "
            + "or the application has a scheduler of its own");
  }
}
