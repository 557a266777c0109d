package io.timewheel.spring.autoconfigure;

import io.micrometer.observation.ObservationRegistry;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.TimewheelDataSource;
import io.timewheel.spring.durable.internal.DatabaseTimers;
import io.timewheel.spring.durable.internal.delivery.Application;
import io.timewheel.spring.durable.internal.handler.HandlerFinder;
import io.timewheel.spring.durable.internal.jdbc.store.JdbcTimerStore;
import io.timewheel.spring.durable.internal.jdbc.tx.TransactionWatch;
import io.timewheel.spring.durable.internal.model.OwnThreads;
import io.timewheel.spring.durable.internal.model.Timing;
import io.timewheel.spring.durable.internal.observe.DurableMonitor;
import io.timewheel.spring.durable.internal.observe.Observations;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.sql.init.dependency.DatabaseInitializationDependencyConfigurer;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.util.function.SingletonSupplier;

/**
 * Offers {@link DurableTimers} if the application has Spring JDBC, Jackson and a {@link
 * DataSource}, and stops start-up if it has a handler but not those. {@link DurableActivation} says
 * when they are switched on.
 */
@AutoConfiguration(
    afterName = {
      "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration",
      "org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration"
    })
@Conditional(OnEnabledCondition.Durable.class)
public final class DurableTimersAutoConfiguration {
  DurableTimersAutoConfiguration() {}

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static HandlerFinder durableHandlerFinder(ConfigurableListableBeanFactory beans) {
    return new HandlerFinder(beans, new DurablePrerequisites(beans)::check);
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  DurableActivation durableActivation(
      HandlerFinder finder, ConfigurableListableBeanFactory beans, Environment environment) {
    return new DurableActivation(
        beans,
        finder.handlers(),
        new OnEnabledCondition.Durable().valueIn(environment).orElse(false));
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  DurableMonitor durableMonitor(HandlerFinder finder, ConfigurableListableBeanFactory beans) {
    return new DurableMonitor(finder.handlers(), new OwnThreads(beans.getBeanClassLoader()));
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = {DurablePrerequisites.SPRING_JDBC, DurablePrerequisites.BOOT_JDBC})
  @Conditional(OnTimersDataSourceCondition.class)
  @EnableConfigurationProperties(DurableProperties.class)
  @Import({
    AllowedValues.Advisor.class,
    PayloadCodecs.Jackson3.class,
    PayloadCodecs.Jackson2.class,
    DatabaseInitializationDependencyConfigurer.class
  })
  @ImportRuntimeHints(Hints.class)
  static class TimersConfiguration {
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static TransactionWatch durableTransactionWatch() {
      return new TransactionWatch();
    }

    @Bean
    @Lazy
    @ConditionalOnBean(PayloadCodecs.Source.class)
    @ConditionalOnMissingBean(DurableTimers.class)
    @DependsOnDatabaseInitialization
    DatabaseTimers durableTimers(
        @TimewheelDataSource ObjectProvider<DataSource> marked,
        ObjectProvider<DataSource> primary,
        DurableActivation activation,
        HandlerFinder finder,
        DurableMonitor monitor,
        TransactionWatch transactions,
        List<PayloadCodecs.Source> codecs,
        DurableProperties properties,
        ObjectProvider<Timing> timing,
        ObjectProvider<ObservationRegistry> registries,
        ApplicationContext context) {
      OwnThreads threads = new OwnThreads(context.getClassLoader());
      Observations observations =
          new Observations(
              SingletonSupplier.of(() -> registries.getIfUnique(() -> ObservationRegistry.NOOP))
                  ::obtain);
      var timers =
          new DatabaseTimers(
              new JdbcTimerStore(
                  marked.getIfAvailable(primary::getObject),
                  DurablePolicies.tablePrefix(properties),
                  properties.getInitializeSchema(),
                  threads,
                  transactions),
              new Application(
                  finder.handlers(),
                  DurablePolicies.settings(properties, context.getEnvironment()),
                  SingletonSupplier.of(() -> PayloadCodecs.choose(codecs))::obtain,
                  observations,
                  context,
                  threads),
              observations,
              timing.getIfAvailable(Timing::standard),
              transactions::runOutsideJta);
      activation.created(timers);
      monitor.attach(timers.figures());
      return timers;
    }
  }

  static final class Hints implements RuntimeHintsRegistrar {
    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
      hints.resources().registerPattern(JdbcTimerStore.SCRIPTS);
      hints
          .reflection()
          .registerTypeIfPresent(
              classLoader,
              "org.h2.mvstore.RandomAccessStore",
              type -> type.withMethod("writeStoreHeader", List.of(), ExecutableMode.INVOKE));
    }
  }
}
