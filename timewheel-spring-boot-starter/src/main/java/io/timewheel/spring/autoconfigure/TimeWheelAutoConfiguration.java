package io.timewheel.spring.autoconfigure;

import io.timewheel.spring.TimeWheelScheduler;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;

/**
 * Registers a {@link TimeWheelScheduler} as {@code taskScheduler}, unless the application has a
 * scheduler of its own.
 *
 * <p>A scheduler is also an {@code Executor}, and Boot gives up its {@code applicationTaskExecutor}
 * on seeing one. This therefore comes after that executor, and before Boot's own scheduler.
 */
@AutoConfiguration(
    after = TaskExecutionAutoConfiguration.class,
    before = TaskSchedulingAutoConfiguration.class)
@Conditional(OnEnabledCondition.class)
@EnableConfigurationProperties(TimeWheelProperties.class)
@Import({AllowedValuesConfiguration.class, SchedulerConfiguration.class})
public final class TimeWheelAutoConfiguration {
  TimeWheelAutoConfiguration() {}

  @Bean
  static SchedulerPrecedence timeWheelSchedulerPrecedence() {
    return new SchedulerPrecedence();
  }
}
