package io.timewheel.spring.autoconfigure;

import io.timewheel.WheelScheduledExecutor;
import io.timewheel.spring.TimeWheelScheduler;
import java.util.List;
import java.util.concurrent.Executor;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.config.TaskSchedulerRouter;

/** Says so in the log when the application's tasks do not run on the wheel. */
final class SchedulerNotices implements SmartInitializingSingleton, SchedulingConfigurer {
  private static final Log logger = LogFactory.getLog(TimeWheelAutoConfiguration.class);

  private final ConfigurableListableBeanFactory beans;

  SchedulerNotices(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  /** Looks at the beans themselves, since one may be declared as less than it is. */
  @Override
  public void afterSingletonsInstantiated() {
    if (beans.containsBean(SchedulerBeans.DEFAULT_NAME)
        && isOnAWheel(SchedulerBeans.DEFAULT_NAME)) {
      return; // The usual case needs no search by type.
    }
    List<String> schedulers = SchedulerBeans.schedulers(beans);
    if (schedulers.stream().noneMatch(this::isOnAWheel)) {
      logger.info(
          "Timewheel is not in use, because the application has its own scheduler: "
              + schedulers
              + ". To use the wheel, remove that bean or make it a TimeWheelScheduler.");
    }
  }

  @Override
  public void configureTasks(ScheduledTaskRegistrar registrar) {
    TaskScheduler scheduler = registrar.getScheduler();
    if (scheduler != null && !(scheduler instanceof TaskSchedulerRouter || usesAWheel(scheduler))) {
      logger.info(
          "@Scheduled methods do not run on a TimeWheelScheduler, because a SchedulingConfigurer has given them a "
              + scheduler.getClass().getSimpleName()
              + ". To use the wheel, remove its call to setScheduler or setTaskScheduler.");
    }
  }

  /** Spring wraps an executor that a configurer sets. */
  private boolean usesAWheel(TaskScheduler scheduler) {
    if (!(scheduler instanceof ConcurrentTaskScheduler wrapper)) {
      return scheduler instanceof TimeWheelScheduler;
    }
    Executor executor = wrapper.getConcurrentExecutor();
    return executor instanceof WheelScheduledExecutor
        || beans.getBeansOfType(TimeWheelScheduler.class, false, false).values().stream()
            .anyMatch(wheel -> wheel.getScheduledThreadPoolExecutor().equals(executor));
  }

  private boolean isOnAWheel(String name) {
    Object bean = beans.isSingleton(name) ? beans.getBean(name) : null;
    return bean instanceof TimeWheelScheduler || bean instanceof WheelScheduledExecutor;
  }
}
