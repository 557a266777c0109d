package io.timewheel.spring.durable;

import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import javax.sql.DataSource;
import org.springframework.context.annotation.Bean;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;

/** JPA's transaction manager shares its connection in a way of its own. */
class JpaTransactionsTest extends OnDatabases {
  static class Jpa extends TransactionsTest.Listeners {
    @Bean
    LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource dataSource) {
      var factory = new LocalContainerEntityManagerFactoryBean();
      factory.setDataSource(dataSource);
      factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
      factory.setPackagesToScan("no.entities");
      return factory;
    }

    @Bean
    JpaTransactionManager transactionManager(EntityManagerFactory factory) {
      return new JpaTransactionManager(factory);
    }
  }

  @OnEveryDatabase
  void callsJoinItsTransactionsAndAreCommittedAfterThem(TestDatabase database) {
    for (String autoCommit : List.of("true", "false")) {
      App app = start(database, Jpa.class, "spring.datasource.hikari.auto-commit=" + autoCommit);
      TransactionsTest.scheduleFromCallbacks(app);
      TransactionsTest.scheduleFromListenerAndEarlyCallback(app, false);
      TransactionsTest.scheduleFromListenerAndEarlyCallback(app, true);
    }
  }
}
