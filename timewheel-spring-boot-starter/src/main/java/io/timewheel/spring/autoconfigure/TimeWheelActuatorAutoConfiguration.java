package io.timewheel.spring.autoconfigure;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.timewheel.spring.actuate.ControlWebExtension;
import io.timewheel.spring.actuate.TimeWheelControlEndpoint;
import io.timewheel.spring.actuate.TimeWheelEndpoint;
import io.timewheel.spring.actuate.TimeWheelMetrics;
import io.timewheel.spring.actuate.TimeWheelWebExtension;
import io.timewheel.spring.durable.internal.observe.DurableLatenessMeter;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.actuate.endpoint.web.WebEndpointsSupplier;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;

/** Registers the endpoints and the meters, if the application has the actuator or Micrometer. */
@AutoConfiguration(after = TimeWheelAutoConfiguration.class)
@Conditional(OnEnabledCondition.class)
public final class TimeWheelActuatorAutoConfiguration {
  TimeWheelActuatorAutoConfiguration() {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
  static class EndpointConfiguration {
    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnAvailableEndpoint
    TimeWheelEndpoint timeWheelEndpoint(ListableBeanFactory beans) {
      return new TimeWheelEndpoint(beans);
    }

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnBean(TimeWheelEndpoint.class)
    @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
    TimeWheelWebExtension timeWheelWebExtension(
        TimeWheelEndpoint endpoint, ObjectProvider<WebEndpointsSupplier> webEndpoints) {
      return new TimeWheelWebExtension(endpoint, webEndpoints);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
  static class ControlConfiguration {
    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnAvailableEndpoint
    TimeWheelControlEndpoint timeWheelControlEndpoint(ListableBeanFactory beans) {
      return new TimeWheelControlEndpoint(beans);
    }

    @Bean
    @ConditionalOnBean(TimeWheelControlEndpoint.class)
    @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    ControlWebExtension.Servlet timeWheelControlServletExtension(
        TimeWheelControlEndpoint endpoint) {
      return new ControlWebExtension.Servlet(endpoint);
    }

    @Bean
    @ConditionalOnBean(TimeWheelControlEndpoint.class)
    @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    ControlWebExtension.Reactive timeWheelControlReactiveExtension(
        TimeWheelControlEndpoint endpoint) {
      return new ControlWebExtension.Reactive(endpoint);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterBinder.class)
  static class MetricsConfiguration {
    @Bean
    @ConditionalOnMissingBean
    TimeWheelMetrics timeWheelMetrics(ListableBeanFactory beans) {
      return new TimeWheelMetrics(beans);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    DurableLatenessMeter durableLatenessMeter(ObjectProvider<MeterRegistry> registries) {
      return new DurableLatenessMeter(registries);
    }
  }
}
