package io.timewheel.spring.test;

import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;

/**
 * A database for the durable timers of a slice that has none. A slice is told from a whole
 * application by having auto-configuration switched off.
 */
@AutoConfiguration(
    afterName = {
      "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration",
      "org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration"
    },
    beforeName = "io.timewheel.spring.autoconfigure.DurableTimersAutoConfiguration")
@ConditionalOnProperty(
    name = EnableAutoConfiguration.ENABLED_OVERRIDE_PROPERTY,
    havingValue = "false")
@ConditionalOnClass(name = {"org.h2.Driver", "org.springframework.jdbc.core.JdbcTemplate"})
@ConditionalOnMissingBean(DataSource.class)
final class SliceDatabaseAutoConfiguration {
  SliceDatabaseAutoConfiguration() {}

  @Bean
  @Lazy
  EmbeddedDatabase durableTimersDataSource() {
    return new EmbeddedDatabaseBuilder()
        .setType(EmbeddedDatabaseType.H2)
        .generateUniqueName(true)
        .addScript("io/timewheel/spring/durable/schema-v3-h2.sql")
        .build();
  }
}
