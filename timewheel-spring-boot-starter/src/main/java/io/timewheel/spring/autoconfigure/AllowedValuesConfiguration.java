package io.timewheel.spring.autoconfigure;

import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.context.properties.ConfigurationPropertiesBindHandlerAdvisor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;

/** Adds {@link AllowedValues} to Boot's binding. Import it wherever such properties are enabled. */
@Configuration(proxyBeanMethods = false)
final class AllowedValuesConfiguration {
  AllowedValuesConfiguration() {}

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static ConfigurationPropertiesBindHandlerAdvisor timeWheelAllowedValues() {
    return AllowedValues::new;
  }
}
