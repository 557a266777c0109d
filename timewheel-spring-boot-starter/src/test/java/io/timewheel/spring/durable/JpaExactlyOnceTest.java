package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.PersistenceContext;
import jakarta.persistence.Table;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** JPA writes at the commit, and the completion must still come last. */
class JpaExactlyOnceTest extends OnDatabases {
  @Entity
  @Table(name = "orders")
  static class Purchase {
    @Id int id;
    int version;
  }

  static class Jpa {

    @Bean
    LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource dataSource) {
      new JdbcTemplate(dataSource)
          .execute("create table orders (id int primary key, version int check (version < 99))");
      var factory = new LocalContainerEntityManagerFactoryBean();
      factory.setDataSource(dataSource);
      factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
      factory.setManagedTypes(PersistenceManagedTypes.of(Purchase.class.getName()));
      return factory;
    }

    @Bean
    JpaTransactionManager transactionManager(EntityManagerFactory factory) {
      return new JpaTransactionManager(factory);
    }
  }

  @Import(Jpa.class)
  static class Shop {
    @PersistenceContext EntityManager entities;
    private volatile Runnable then = () -> {};

    @DurableHandler("job")
    @Transactional
    public void handle(String key, int version) {
      entities.find(Purchase.class, 1).version = version;
      then.run();
    }

    public void then(Runnable step) {
      then = step;
    }
  }

  private App shop(TestDatabase database) {
    App app = start(database, Shop.class, "timewheel.durable.max-attempts=1");
    app.jdbc().update("insert into orders values (1, 0)");
    return app;
  }

  @OnEveryDatabase
  void theCompletionIsInItsCommitAndAFailedFlushIsAFailedAttempt(TestDatabase database) {
    App app = shop(database);
    var goneAtCommit = new CompletableFuture<Boolean>();
    app.bean(Shop.class)
        .then(
            () ->
                TransactionSynchronizationManager.registerSynchronization(
                    new TransactionSynchronization() {
                      @Override
                      public void afterCommit() {
                        goneAtCommit.complete(
                            direct(database)
                                .queryForList("select name from timewheel_timers")
                                .isEmpty());
                      }
                    }));
    app.timers().schedule("job", "good", Instant.EPOCH, 1);
    assertThat(goneAtCommit.join()).isTrue();
    app.timers().schedule("job", "bad", Instant.EPOCH, 100);
    app.awaitCounts(0, 0, 1);
    assertThat(app.jdbc().queryForObject("select version from orders", Integer.class)).isOne();
  }

  @OnEveryDatabase
  void aCallerThatHoldsTheHandlersRowAndThenCancelsIsNoDeadlock(TestDatabase database) {
    App app = shop(database);
    app.transaction()
        .executeWithoutResult(
            status -> {
              app.jdbc().update("update orders set version = 5 where id = 1");
              CompletableFuture.runAsync(
                      () -> app.timers().schedule("job", "key", Instant.EPOCH, 7))
                  .join();
              eventually().until(() -> app.tap().count("update orders") == 2);
              assertThat(app.timers().cancel("job", "key")).isFalse();
            });
    app.awaitCounts(0, 0, 0);
    assertThat(app.jdbc().queryForObject("select version from orders", Integer.class)).isEqualTo(7);
  }
}
