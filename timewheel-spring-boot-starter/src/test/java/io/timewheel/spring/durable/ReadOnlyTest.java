package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A read-only transaction refuses a change, and one that is over sends none to a replica. */
class ReadOnlyTest extends OnDatabases {
  private static DataSource replica() {
    return new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
  }

  private static BeanPostProcessor wrapping(UnaryOperator<DataSource> wrap) {
    return new BeanPostProcessor() {
      @Override
      public Object postProcessAfterInitialization(Object bean, String name) {
        return bean instanceof DataSource primary ? wrap.apply(primary) : bean;
      }
    };
  }

  static class WithReadOnlyDataSource extends TransactionsTest.Listeners {
    @Bean
    static BeanPostProcessor lazyProxy() {
      return wrapping(
          primary -> {
            var proxy = new LazyConnectionDataSourceProxy(primary);
            proxy.setReadOnlyDataSource(replica());
            return proxy;
          });
    }
  }

  static class RoutingByTheThreadsMark extends TransactionsTest.Listeners {
    @Bean
    static BeanPostProcessor router() {
      return wrapping(
          primary -> {
            var router =
                new AbstractRoutingDataSource() {
                  @Override
                  protected Object determineCurrentLookupKey() {
                    return TransactionSynchronizationManager.isCurrentTransactionReadOnly();
                  }
                };
            router.setTargetDataSources(Map.of(false, primary, true, replica()));
            router.afterPropertiesSet();
            return new LazyConnectionDataSourceProxy(router);
          });
    }
  }

  private static TransactionTemplate readOnly(App app) {
    TransactionTemplate transaction = app.transaction(Isolation.DEFAULT);
    transaction.setReadOnly(true);
    return transaction;
  }

  @OnEveryDatabase
  void aChangeInsideItThrows(TestDatabase database) {
    App app = start(database, NoHandlers.class);
    DurableTimers timers = app.timers();
    List<Runnable> changes =
        List.of(
            () -> timers.schedule("job", "key", FAR),
            () -> timers.scheduleIfAbsent("job", "key", FAR),
            () -> timers.cancel("job", "key"));
    for (Runnable change : changes) {
      assertThatThrownBy(() -> readOnly(app).executeWithoutResult(status -> change.run()))
          .isInstanceOf(DataAccessException.class)
          .hasMessageContaining("read-only");
    }
    assertThat(timers.counts().pending()).isZero();
  }

  @OnEveryDatabase
  void aChangeAfterItsCommitGoesToThePrimary(TestDatabase database) {
    for (Class<?> beans : List.of(WithReadOnlyDataSource.class, RoutingByTheThreadsMark.class)) {
      App app = start(database, beans);
      DurableTimers timers = app.timers();
      for (boolean reads : List.of(false, true)) {
        readOnly(app)
            .executeWithoutResult(
                status -> {
                  if (reads) {
                    app.jdbc().queryForObject("select 1", Integer.class);
                  }
                  app.context()
                      .publishEvent(
                          new TransactionsTest.AfterCommit(
                              () -> timers.schedule("job", "key", FAR)));
                });
        assertThat(timers.cancel("job", "key")).as(beans + ", reads " + reads).isTrue();
      }
    }
  }
}
