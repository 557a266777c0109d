package io.timewheel.spring.autoconfigure;

import io.timewheel.spring.TimeWheelScheduler;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.task.SimpleAsyncTaskSchedulerBuilder;
import org.springframework.boot.task.ThreadPoolTaskSchedulerBuilder;
import org.springframework.core.env.Environment;

/** Builds the scheduler from everything that Boot would have built its own from. */
final class SchedulerFactory {
  private SchedulerFactory() {}

  static TimeWheelScheduler taskScheduler(
      Environment environment,
      BeanFactory beans,
      ObjectProvider<ThreadPoolTaskSchedulerBuilder> poolBuilder,
      ObjectProvider<SimpleAsyncTaskSchedulerBuilder> virtualBuilder) {
    ThreadPoolTaskSchedulerBuilder builder =
        poolBuilder.getIfAvailable(ThreadPoolTaskSchedulerBuilder::new);
    if (beans.containsBean(SchedulerBeans.STOMP_NAME)
        && !Binder.get(environment)
            .bind("spring.task.scheduling.pool.size", Integer.class)
            .isBound()) {
      // Without the wheel, these jobs would run on the broker's pool, which has a thread per CPU.
      builder = builder.poolSize(Runtime.getRuntime().availableProcessors());
    }
    TimeWheelScheduler scheduler = builder.configure(new TimeWheelScheduler());
    if (Runtime.version().feature() >= 21
        && environment.getProperty("spring.threads.virtual.enabled", Boolean.class, false)) {
      VirtualThreadSettings.apply(
          virtualBuilder.getIfAvailable(SimpleAsyncTaskSchedulerBuilder::new), scheduler);
    }
    return scheduler;
  }
}
