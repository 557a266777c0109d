package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.arjuna.ats.arjuna.common.ObjectStoreEnvironmentBean;
import com.arjuna.ats.arjuna.common.arjPropertyManager;
import com.arjuna.ats.internal.arjuna.objectstore.VolatileStore;
import com.arjuna.ats.internal.jta.transaction.arjunacore.TransactionSynchronizationRegistryImple;
import com.arjuna.common.internal.util.propertyservice.BeanPopulator;
import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import io.agroal.api.security.NamePrincipal;
import io.agroal.narayana.NarayanaTransactionIntegration;
import io.timewheel.ManualTime;
import jakarta.transaction.Status;
import jakarta.transaction.Synchronization;
import jakarta.transaction.TransactionManager;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Calls in the transactions of Narayana, a JTA implementation, on H2's XA data source. */
class JtaTransactionsTest extends OnDatabases {
  /** Keeps Narayana from writing logs to the working directory and from opening a port. */
  @BeforeAll
  static void keepNarayanaInMemory() {
    arjPropertyManager.getCoordinatorEnvironmentBean().setTransactionStatusManagerEnable(false);
    arjPropertyManager
        .getCoreEnvironmentBean()
        .setProcessImplementation(() -> (int) ProcessHandle.current().pid());
    BeanPopulator.getDefaultInstance(ObjectStoreEnvironmentBean.class)
        .setObjectStoreType(VolatileStore.class.getName());
  }

  private static TransactionManager narayana() {
    return com.arjuna.ats.jta.TransactionManager.transactionManager();
  }

  /** Has Boot's usual pool, which takes no part in JTA transactions. */
  static class PlainPool extends TransactionsTest.Listeners {
    @Bean
    JtaTransactionManager transactionManager() {
      return new JtaTransactionManager(narayana());
    }
  }

  static class XaPool extends PlainPool {
    @Bean
    AgroalDataSource dataSource(Environment environment) throws SQLException {
      var settings = new AgroalDataSourceConfigurationSupplier();
      settings
          .connectionPoolConfiguration()
          .maxSize(5)
          .transactionIntegration(
              new NarayanaTransactionIntegration(
                  narayana(), new TransactionSynchronizationRegistryImple()))
          .connectionFactoryConfiguration()
          .connectionProviderClass(JdbcDataSource.class)
          .jdbcUrl(environment.getProperty("spring.datasource.url"))
          .principal(new NamePrincipal("sa"));
      return AgroalDataSource.from(settings);
    }
  }

  private App start(Class<?> beans, String... more) {
    return start(TestDatabase.H2, beans, more);
  }

  private List<String> committedKeys() {
    return direct(TestDatabase.H2)
        .queryForList("select timer_key from timewheel_timers order by timer_key", String.class);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void callsCommitAndRollBackWithTheTransaction(boolean commits) {
    App app = start(XaPool.class);
    DurableTimers timers = app.timers();
    app.jdbc().execute("create table orders (id int)");
    timers.schedule("job", "old", FAR);
    app.transaction()
        .executeWithoutResult(
            status -> {
              timers.schedule("job", "a", FAR);
              app.jdbc().update("insert into orders values (1)");
              timers.scheduleAll("job", List.of(NewTimer.of("b", FAR), NewTimer.of("c", FAR)));
              assertThat(timers.scheduleIfAbsent("job", "a", FAR)).isFalse();
              assertThat(timers.cancel("job", "old")).isTrue();
              assertThat(timers.find("job", "a")).isPresent();
              assertThat(committedKeys()).containsExactly("old");
              if (!commits) {
                status.setRollbackOnly();
              }
            });
    assertThat(committedKeys()).isEqualTo(commits ? List.of("a", "b", "c") : List.of("old"));
    assertThat(app.jdbc().queryForList("select id from orders")).hasSize(commits ? 1 : 0);
  }

  @Test
  void aCallFromAfterATransactionIsCommitted() {
    App app = start(XaPool.class);
    TransactionsTest.scheduleFromCallbacks(app);
    TransactionsTest.scheduleFromListenerAndEarlyCallback(app, false);
    TransactionsTest.scheduleFromListenerAndEarlyCallback(app, true);
  }

  @Test
  void aNewTransactionCommitsApartFromTheOneAroundIt() {
    App app = start(XaPool.class);
    var separate = new TransactionTemplate(app.bean(JtaTransactionManager.class));
    separate.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
    app.transaction()
        .executeWithoutResult(
            outer -> {
              app.timers().schedule("job", "before", FAR);
              separate.executeWithoutResult(inner -> app.timers().schedule("job", "inner", FAR));
              app.timers().schedule("job", "after", FAR);
              outer.setRollbackOnly();
            });
    assertThat(committedKeys()).containsExactly("inner");
  }

  /** That is when JPA flushes, and so when it calls entity listeners. */
  @Test
  void aCallJoinsFromJtasLastCallbackBeforeTheCommit() {
    App app = start(XaPool.class);
    Synchronization flush =
        new Synchronization() {
          @Override
          public void beforeCompletion() {
            app.timers().schedule("job", "flushed", FAR);
          }

          @Override
          public void afterCompletion(int status) {}
        };
    app.transaction()
        .executeWithoutResult(
            status -> {
              new TransactionSynchronizationRegistryImple()
                  .registerInterposedSynchronization(flush);
              app.context()
                  .publishEvent(
                      new TransactionsTest.AfterCommit(
                          () -> app.timers().schedule("job", "listener", FAR)));
            });
    assertThat(committedKeys()).containsExactly("flushed", "listener");
  }

  @Test
  void aTransactionThatCanOnlyRollBackIsRefused() {
    App app = start(XaPool.class);
    app.transaction()
        .executeWithoutResult(
            outer -> {
              app.transaction().executeWithoutResult(inner -> inner.setRollbackOnly());
              assertThatIllegalStateException()
                  .isThrownBy(() -> app.timers().schedule("job", "key", FAR))
                  .withMessageContaining("nothing would commit");
              outer.setRollbackOnly();
            });
    assertThat(committedKeys()).isEmpty();
  }

  @Test
  void aTransactionThatHasTimedOutIsRefused() {
    App app = start(XaPool.class);
    var brief = new TransactionTemplate(app.bean(JtaTransactionManager.class));
    brief.setTimeout(1);
    brief.executeWithoutResult(
        status -> {
          eventually().until(() -> narayana().getStatus() == Status.STATUS_ROLLEDBACK);
          assertThatIllegalStateException()
              .isThrownBy(() -> app.timers().schedule("job", "key", FAR))
              .withMessageContaining("nothing would commit");
          status.setRollbackOnly();
        });
    assertThat(committedKeys()).isEmpty();
  }

  @Test
  void aTransactionThatSpringDidNotBeginIsJoinedOnlyThroughSpring() throws Exception {
    App app = start(XaPool.class);
    narayana().begin();
    try {
      assertThatIllegalStateException()
          .isThrownBy(() -> app.timers().schedule("job", "refused", FAR))
          .withMessageContaining("synchronization");
      app.transaction().executeWithoutResult(status -> app.timers().schedule("job", "key", FAR));
      assertThat(committedKeys()).isEmpty();
    } finally {
      narayana().commit();
    }
    assertThat(committedKeys()).containsExactly("key");
  }

  @Test
  void aBulkCallThatFailsHalfWayCannotBeCommitted() {
    App app = start(XaPool.class);
    app.jdbc().execute("alter table timewheel_timers add check (timer_key <> 'b')");
    List<NewTimer> both = List.of(NewTimer.of("a", FAR), NewTimer.of("b", FAR));
    assertThatExceptionOfType(UnexpectedRollbackException.class)
        .isThrownBy(
            () ->
                app.transaction()
                    .executeWithoutResult(
                        status ->
                            assertThatExceptionOfType(DataAccessException.class)
                                .isThrownBy(() -> app.timers().scheduleAll("job", both))));
    assertThat(committedKeys()).isEmpty();
  }

  @Test
  void onAPoolThatTakesNoPartACallCommitsOrThrows() {
    App manual = start(PlainPool.class, "spring.datasource.hikari.auto-commit=false");
    assertThatIllegalStateException()
        .isThrownBy(
            () ->
                manual
                    .transaction()
                    .executeWithoutResult(status -> manual.timers().schedule("job", "lost", FAR)))
        .withMessageContaining("auto-commit");
    App app = start(PlainPool.class);
    app.transaction()
        .executeWithoutResult(
            status -> {
              app.timers().schedule("job", "key", FAR);
              status.setRollbackOnly();
            });
    assertThat(committedKeys()).containsExactly("key");
  }

  @Import({XaPool.class, TransactionsTest.Counted.class})
  static class WithHandler {
    @Bean
    @Lazy
    Object late() {
      return new DurableScheduledTest.Nightly();
    }
  }

  @Test
  void aTimerIsDeliveredToAHandlerThatHasATransactionOfItsOwn() {
    App app = start(WithHandler.class);
    TransactionsTest.Counted handler = app.bean(TransactionsTest.Counted.class);
    handler.then =
        key ->
            app.transaction()
                .executeWithoutResult(status -> app.timers().schedule("job", "next", FAR));
    app.transaction()
        .executeWithoutResult(status -> app.timers().schedule("job", "key", Instant.EPOCH));
    eventually().untilAsserted(() -> assertThat(committedKeys()).containsExactly("next"));
    assertThat(handler.calls).hasValue(1);
  }

  @Test
  void theScheduleOfABeanThatIsCreatedInATransactionOutlivesItsRollback() {
    App app = start(WithHandler.class);
    app.transaction()
        .executeWithoutResult(
            status -> {
              app.context().getBean("late");
              status.setRollbackOnly();
            });
    assertThat(app.timers().find("nightly", DurableScheduled.KEY)).isPresent();
  }

  @Import({XaPool.class, Scripted.OnManualTime.class})
  static class WithManualTime {}

  @Test
  void manualTimeDeliversInTheTransaction() {
    App app = start(WithManualTime.class);
    app.transaction()
        .executeWithoutResult(
            status -> {
              app.timers().schedule("job", "key", Duration.ofSeconds(2));
              app.bean(ManualTime.class).advance(Duration.ofSeconds(3));
              status.setRollbackOnly();
            });
    assertThat(app.bean(Scripted.class).seconds()).containsExactly(2L);
  }
}
