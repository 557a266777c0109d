package io.timewheel.spring.autoconfigure;

import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.internal.job.ScopedBeans;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.BeanDefinition;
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
  private static final String VISIBILITY = "timeWheelAddedSchedulerVisibility";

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
      registry.registerBeanDefinition(SchedulerBeans.DEFAULT_NAME, addedWheel(beans));
      // Already now, for post-processors that look for beans, such as that of @MockitoBean.
      AddedSchedulerInjection.install(beans);
      registry.registerBeanDefinition(
          VISIBILITY, new RootBeanDefinition(AddedSchedulerVisibility.class));
    } else if (beans.containsBean(VISIBILITY)
        && !beans.containsLocalBean(SchedulerBeans.DEFAULT_NAME)) {
      // A parent context has added the wheel, and each context injects by its own rules.
      AddedSchedulerInjection.install(beans);
    }
    // Last, so that it comes after every other SchedulingConfigurer.
    registry.registerBeanDefinition(NOTICES, new RootBeanDefinition(SchedulerNotices.class));
  }

  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
    ScopedBeans.install(beans);
  }

  /**
   * The only other schedulers are a STOMP broker's and those for qualified use. A lookup by type is
   * to prefer the wheel to those, and any other bean to the wheel.
   */
  private static RootBeanDefinition addedWheel(ConfigurableListableBeanFactory beans) {
    List<BeanDefinition> schedulers = definitions(beans, TaskScheduler.class);
    // Spring takes the one bean that is no fallback, or else the one default candidate. Beside an
    // executor that ranks low in either way, only the second can put the wheel last.
    boolean besideLowRanked =
        definitions(beans, Executor.class).stream()
            .filter(executor -> schedulers.stream().noneMatch(scheduler -> scheduler == executor))
            .anyMatch(SchedulerRegistrar::ranksLow);
    schedulers.forEach(scheduler -> scheduler.setFallback(true));
    RootBeanDefinition wheel = wheel();
    wheel.setDefaultCandidate(!besideLowRanked);
    wheel.setFallback(
        !beans.containsBeanDefinition(SchedulerBeans.STOMP_NAME)
            && (schedulers.isEmpty() || !besideLowRanked));
    return wheel;
  }

  private static boolean ranksLow(BeanDefinition bean) {
    return bean.isFallback()
        || (bean instanceof AbstractBeanDefinition definition && !definition.isDefaultCandidate());
  }

  private static List<BeanDefinition> definitions(
      ConfigurableListableBeanFactory beans, Class<?> type) {
    return Stream.of(beans.getBeanNamesForType(type, true, false))
        .filter(beans::containsBeanDefinition)
        .map(beans::getBeanDefinition)
        .toList();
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
