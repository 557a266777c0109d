package io.timewheel.spring.autoconfigure;

import com.github.kagkarlsson.scheduler.Scheduler;
import io.timewheel.spring.durable.DatabaseTimers;
import io.timewheel.spring.durable.DurableSettings;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.PayloadCodec;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.jdbc.init.DataSourceScriptDatabaseInitializer;
import org.springframework.boot.sql.init.DatabaseInitializationSettings;
import org.springframework.boot.sql.init.dependency.DatabaseInitializationDependencyConfigurer;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Registers {@link DurableTimers} if the application has db-scheduler, Spring JDBC, Jackson and a
 * {@link DataSource}. None of db-scheduler's types becomes a bean, so an application's own use of
 * it is left as it is.
 */
@AutoConfiguration(
    afterName = {
      "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration",
      "org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration"
    })
@Conditional(OnEnabledCondition.Durable.class)
@ConditionalOnClass({
  Scheduler.class,
  JdbcTemplate.class,
  DataSourceScriptDatabaseInitializer.class
})
@ConditionalOnSingleCandidate(DataSource.class)
@EnableConfigurationProperties(DurableProperties.class)
@Import({
  AllowedValuesConfiguration.class,
  PayloadCodecs.Jackson3.class,
  PayloadCodecs.Jackson2.class,
  DatabaseInitializationDependencyConfigurer.class
})
@ImportRuntimeHints(DurableTimersAutoConfiguration.Hints.class)
public final class DurableTimersAutoConfiguration {
  DurableTimersAutoConfiguration() {}

  @Bean
  @ConditionalOnBean(PayloadCodec.class)
  @ConditionalOnMissingBean(DurableTimers.class)
  @DependsOnDatabaseInitialization
  DatabaseTimers durableTimers(
      DataSource dataSource,
      PayloadCodec codec,
      DurableProperties properties,
      ConfigurableListableBeanFactory beans) {
    DurableSettings durable =
        new DurableSettings(
            properties.getThreads(), properties.getMaxAttempts(), properties.getRetryDelay());
    return new DatabaseTimers(dataSource, codec, durable, beans);
  }

  @Bean
  DataSourceScriptDatabaseInitializer durableTimersSchemaInitializer(
      DataSource dataSource, DurableProperties properties) {
    DatabaseInitializationSettings schema = new DatabaseInitializationSettings();
    schema.setSchemaLocations(List.of("classpath:" + DatabaseTimers.SCHEMA));
    schema.setMode(properties.getInitializeSchema());
    // Instances that start together race to create the table. That it exists is checked afterwards.
    schema.setContinueOnError(true);
    return new DataSourceScriptDatabaseInitializer(dataSource, schema);
  }

  static final class Hints implements RuntimeHintsRegistrar {
    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
      hints.resources().registerPattern(DatabaseTimers.SCHEMA);
    }
  }
}
