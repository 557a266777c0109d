package io.timewheel.spring.autoconfigure;

import io.timewheel.MissedRuns;
import io.timewheel.spring.TimeWheelScheduler;
import java.time.Duration;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.LazyInitializationExcludeFilter;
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
      BeanFactory beans,
      ObjectProvider<ThreadPoolTaskSchedulerBuilder> poolBuilder,
      ObjectProvider<SimpleAsyncTaskSchedulerBuilder> virtualBuilder) {
    Settings settings = new Settings(environment);
    TimeWheelScheduler scheduler = new TimeWheelScheduler();
    settings.apply(
        "timewheel.tick",
        "a duration from 100us to 10s, such as 1ms",
        Duration.class,
        scheduler::setTick);
    settings.apply(
        "timewheel.max-pending",
        "a whole number of at least 1",
        Long.class,
        scheduler::setMaxPending);
    settings.apply(
        "timewheel.missed-runs",
        "catch-up or coalesce",
        MissedRuns.class,
        scheduler::setMissedRuns);

    ThreadPoolTaskSchedulerBuilder builder =
        poolBuilder.getIfAvailable(ThreadPoolTaskSchedulerBuilder::new);
    if (beans.containsBean(SchedulerPrecedence.STOMP_SCHEDULER)
        && !settings.has("spring.task.scheduling.pool.size")) {
      // Without the wheel, these jobs would run on the broker's pool, which has a thread per CPU.
      builder = builder.poolSize(Runtime.getRuntime().availableProcessors());
    }
    builder.configure(scheduler);

    if (settings.isOn("spring.threads.virtual.enabled", false)
        && Runtime.version().feature() >= 21) {
      VirtualThreadSettings.apply(
          virtualBuilder.getIfAvailable(SimpleAsyncTaskSchedulerBuilder::new), scheduler);
    }
    return scheduler;
  }
}
