package io.timewheel.spring.autoconfigure;

import io.timewheel.spring.TimeWheelScheduler;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.LazyInitializationExcludeFilter;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.task.SimpleAsyncTaskSchedulerBuilder;
import org.springframework.boot.task.ThreadPoolTaskSchedulerBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.config.TaskSchedulerRouter;

/** Builds the scheduler from everything that Boot would have built its own from. */
@Configuration(proxyBeanMethods = false)
@Conditional(OnNoOwnSchedulerCondition.class)
final class SchedulerConfiguration {
  static final String BEAN_NAME = TaskSchedulerRouter.DEFAULT_TASK_SCHEDULER_BEAN_NAME;

  /** Bad settings are to stop start-up under lazy initialisation too. */
  @Bean
  static LazyInitializationExcludeFilter eagerTimeWheelScheduler() {
    return (name, definition, type) -> name.equals(BEAN_NAME);
  }

  @Bean(BEAN_NAME)
  TimeWheelScheduler taskScheduler(
      Environment environment,
      TimeWheelProperties properties,
      BeanFactory beans,
      ObjectProvider<ThreadPoolTaskSchedulerBuilder> poolBuilder,
      ObjectProvider<SimpleAsyncTaskSchedulerBuilder> virtualBuilder) {
    Binder binder = Binder.get(environment);
    TimeWheelScheduler scheduler = new TimeWheelScheduler();
    scheduler.setTick(properties.getTick());
    scheduler.setMissedRuns(properties.getMissedRuns());
    if (properties.getMaxPending() != null) {
      scheduler.setMaxPending(properties.getMaxPending());
    }

    ThreadPoolTaskSchedulerBuilder builder =
        poolBuilder.getIfAvailable(ThreadPoolTaskSchedulerBuilder::new);
    if (beans.containsBean(SchedulerPrecedence.STOMP_SCHEDULER)
        && !binder.bind("spring.task.scheduling.pool.size", Integer.class).isBound()) {
      // Without the wheel, these jobs would run on the broker's pool, which has a thread per CPU.
      builder = builder.poolSize(Runtime.getRuntime().availableProcessors());
    }
    builder.configure(scheduler);

    if (Boolean.TRUE.equals(
            binder.bind("spring.threads.virtual.enabled", Boolean.class).orElse(false))
        && Runtime.version().feature() >= 21) {
      VirtualThreadSettings.apply(
          virtualBuilder.getIfAvailable(SimpleAsyncTaskSchedulerBuilder::new), scheduler);
    }
    return scheduler;
  }
}
