package io.timewheel.spring.autoconfigure;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.DatabaseTimers;
import java.util.Arrays;
import javax.sql.DataSource;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Says what an application lacks when it wants durable timers and cannot have them. */
final class DurablePrerequisites {
  static final String SPRING_JDBC = "org.springframework.jdbc.core.JdbcTemplate";
  static final String BOOT_JDBC = "org.springframework.boot.jdbc.EmbeddedDatabaseConnection";

  private final ConfigurableListableBeanFactory beans;

  DurablePrerequisites(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  void check(String annotation) {
    if (beans.getBeanNamesForType(DatabaseTimers.class).length > 0) {
      return;
    }
    String problem = "Nothing would call " + annotation + ". ";
    String[] own = beans.getBeanNamesForType(DurableTimers.class);
    if (own.length == 0) {
      throw new IllegalStateException(
          problem + advice() + ", or set timewheel.durable.enabled=false.");
    }
    // Such as a mock in a test, which must be able to start.
    LogFactory.getLog(DurableTimers.class)
        .warn(
            problem
                + "The application's own bean '"
                + own[0]
                + "' replaces the starter's DurableTimers.");
  }

  /** For {@code timewheel.durable.enabled=true}. */
  void checkEnabled() {
    if (BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, DurableTimers.class).length
        == 0) {
      throw new IllegalStateException(
          "timewheel.durable.enabled is true, but durable timers cannot be set up. "
              + advice()
              + ", or remove that property.");
    }
  }

  private String advice() {
    if (!has(SPRING_JDBC) || !has(BOOT_JDBC)) {
      return "Add the dependency spring-boot-starter-jdbc";
    }
    String[] dataSources = beans.getBeanNamesForType(DataSource.class);
    if (dataSources.length == 0) {
      return "Add a DataSource";
    }
    if (beans.getBeanProvider(DataSource.class).getIfUnique() == null) {
      return "Add @TimewheelDataSource or @Primary to the one of the DataSources "
          + Arrays.toString(dataSources)
          + " that is to hold the timers";
    }
    return "Add Jackson, for the payloads, with the dependency spring-boot-starter-json";
  }

  private boolean has(String className) {
    return ClassUtils.isPresent(className, beans.getBeanClassLoader());
  }
}
