package io.timewheel.spring.autoconfigure;

import io.timewheel.spring.TimeWheelScheduler;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.scheduling.TaskScheduler;

/**
 * Decides on the scheduler after every configuration class has been read, when the beans are
 * exactly those that the application would have without this starter.
 *
 * <ul>
 *   <li>If Boot has registered its scheduler, the wheel takes its place.
 *   <li>If there is some other scheduler, nothing changes.
 *   <li>If there is none, the wheel is added as a scheduler only: see {@link
 *       AddedSchedulerVisibility}.
 * </ul>
 */
final class SchedulerRegistrar implements BeanDefinitionRegistryPostProcessor {
  private static final String NOTICES = "timeWheelSchedulerNotices";

  @Override
  public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
    if (registry.containsBeanDefinition(NOTICES)) {
      return; // The definitions were worked out ahead of time.
    }
    ConfigurableListableBeanFactory beans = (ConfigurableListableBeanFactory) registry;
    if (SchedulerBeans.hasBootsScheduler(beans)) {
      registry.removeBeanDefinition(SchedulerBeans.DEFAULT_NAME);
      registry.registerBeanDefinition(SchedulerBeans.DEFAULT_NAME, wheel());
    } else if (SchedulerBeans.schedulers(beans).isEmpty()) {
      // The only other schedulers are a STOMP broker's and those for qualified use. A lookup by
      // type prefers the wheel to those, and any other bean to the wheel.
      for (String name : beans.getBeanNamesForType(TaskScheduler.class, true, false)) {
        if (registry.containsBeanDefinition(name)) {
          registry.getBeanDefinition(name).setFallback(true);
        }
      }
      RootBeanDefinition wheel = wheel();
      wheel.setFallback(!registry.containsBeanDefinition(SchedulerBeans.STOMP_NAME));
      registry.registerBeanDefinition(SchedulerBeans.DEFAULT_NAME, wheel);
      registry.registerBeanDefinition(
          "timeWheelAddedSchedulerVisibility",
          new RootBeanDefinition(AddedSchedulerVisibility.class));
    }
    // Last, so that it comes after every other SchedulingConfigurer.
    registry.registerBeanDefinition(NOTICES, new RootBeanDefinition(SchedulerNotices.class));
  }

  private static RootBeanDefinition wheel() {
    RootBeanDefinition definition = new RootBeanDefinition(SchedulerFactory.class);
    definition.setUniqueFactoryMethodName("taskScheduler");
    definition.setTargetType(TimeWheelScheduler.class);
    definition.setAutowireMode(AbstractBeanDefinition.AUTOWIRE_CONSTRUCTOR);
    // Bad settings are to stop start-up under lazy initialisation too.
    definition.setLazyInit(false);
    return definition;
  }
}
