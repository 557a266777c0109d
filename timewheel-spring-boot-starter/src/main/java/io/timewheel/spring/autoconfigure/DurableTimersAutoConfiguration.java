package io.timewheel.spring.autoconfigure;

import com.github.kagkarlsson.scheduler.Scheduler;
import io.timewheel.spring.durable.DatabaseTimers;
import io.timewheel.spring.durable.DurableSettings;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.PayloadCodec;
import java.time.Duration;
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
import org.springframework.boot.jdbc.init.DataSourceScriptDatabaseInitializer;
import org.springframework.boot.sql.init.DatabaseInitializationMode;
import org.springframework.boot.sql.init.DatabaseInitializationSettings;
import org.springframework.boot.sql.init.dependency.DatabaseInitializationDependencyConfigurer;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.core.env.Environment;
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
@Import({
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
      Environment environment,
      ConfigurableListableBeanFactory beans) {
    Settings settings = new Settings(environment);
    DurableSettings durable =
        new DurableSettings(
            settings.get(
                "timewheel.durable.threads",
                "a whole number from 1 to 1000",
                Integer.class,
                8,
                n -> n >= 1 && n <= 1000),
            settings.get(
                "timewheel.durable.max-attempts",
                "a whole number of at least 1",
                Integer.class,
                15,
                n -> n >= 1),
            settings.get(
                "timewheel.durable.retry-delay",
                "a duration from 1ms to 10m",
                Duration.class,
                Duration.ofSeconds(1),
                delay ->
                    delay.compareTo(Duration.ofMillis(1)) >= 0
                        && delay.compareTo(DurableSettings.MAX_RETRY_DELAY) <= 0));
    return new DatabaseTimers(dataSource, codec, durable, beans);
  }

  @Bean
  DataSourceScriptDatabaseInitializer durableTimersSchemaInitializer(
      DataSource dataSource, Environment environment) {
    DatabaseInitializationSettings schema = new DatabaseInitializationSettings();
    schema.setSchemaLocations(List.of("classpath:" + DatabaseTimers.SCHEMA));
    schema.setMode(
        new Settings(environment)
            .get(
                "timewheel.durable.initialize-schema",
                "always, embedded or never",
                DatabaseInitializationMode.class,
                DatabaseInitializationMode.EMBEDDED,
                mode -> true));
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
