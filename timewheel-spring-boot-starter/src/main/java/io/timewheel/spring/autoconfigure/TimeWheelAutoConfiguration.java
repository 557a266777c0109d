package io.timewheel.spring.autoconfigure;

import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.internal.bridge.WheelDefaults;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;

/**
 * Registers a {@link TimeWheelScheduler} as {@code taskScheduler}, unless the application has a
 * scheduler of its own. No other configuration's conditions see it, so every other executor and
 * scheduler is what it would be without this starter.
 */
@AutoConfiguration
@Conditional(OnEnabledCondition.class)
@EnableConfigurationProperties(TimeWheelProperties.class)
@Import(AllowedValues.Advisor.class)
public final class TimeWheelAutoConfiguration {
  TimeWheelAutoConfiguration() {}

  @Bean
  static SchedulerRegistrar timeWheelSchedulerRegistrar() {
    return new SchedulerRegistrar();
  }

  @Bean(WheelDefaults.BEAN_NAME)
  static SchedulerDefaults timeWheelSchedulerDefaults(
      ObjectProvider<TimeWheelProperties> properties, ConfigurableListableBeanFactory beans) {
    return new SchedulerDefaults(properties, beans);
  }

  @Bean
  static ExecutorBeanClosing timeWheelExecutorBeanClosing() {
    return new ExecutorBeanClosing();
  }

  @Bean
  static JobOptionsCheck timeWheelJobOptionsCheck(ApplicationContext context) {
    return new JobOptionsCheck(context);
  }
}
