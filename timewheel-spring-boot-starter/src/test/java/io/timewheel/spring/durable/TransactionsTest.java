package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.sql.Connection;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A call that returns has joined a transaction that can commit it, or has committed. */
class TransactionsTest extends OnDatabases {
  private static final String NO_AUTO_COMMIT = "spring.datasource.hikari.auto-commit=false";

  record AfterCommit(Runnable step) {}

  record AfterRollback(Runnable step) {}

  static class Listeners {
    @TransactionalEventListener
    void on(AfterCommit event) {
      event.step().run();
    }

    @TransactionalEventListener(phase = TransactionPhase.AFTER_ROLLBACK)
    void on(AfterRollback event) {
      event.step().run();
    }
  }

  /** Schedules from each kind of callback after a transaction, and checks what was stored. */
  static void scheduleFromCallbacks(App app) {
    DurableTimers timers = app.timers();
    var separate = new TransactionTemplate(app.bean(PlatformTransactionManager.class));
    separate.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
    Runnable schedule = () -> timers.schedule("job", "key", FAR, null);
    Map<String, Runnable> ways =
        Map.of(
            "directly", schedule,
            "in a method that joins",
                () -> app.transaction().executeWithoutResult(status -> schedule.run()),
            "in a new transaction", () -> separate.executeWithoutResult(status -> schedule.run()));
    ways.forEach(
        (way, step) -> {
          app.transaction()
              .executeWithoutResult(status -> app.context().publishEvent(new AfterCommit(step)));
          assertThat(timers.cancel("job", "key")).as("after commit, " + way).isTrue();

          app.transaction()
              .executeWithoutResult(
                  status -> {
                    timers.schedule("job", "undone", FAR, null);
                    app.context().publishEvent(new AfterRollback(step));
                    status.setRollbackOnly();
                  });
          assertThat(timers.cancel("job", "key")).as("after rollback, " + way).isTrue();

          app.transaction()
              .executeWithoutResult(
                  status -> {
                    timers.schedule("job", "before", FAR, null);
                    TransactionSynchronizationManager.registerSynchronization(
                        new TransactionSynchronization() {
                          @Override
                          public void afterCommit() {
                            step.run();
                          }
                        });
                  });
          assertThat(timers.cancel("job", "key")).as("in a synchronization, " + way).isTrue();
          assertThat(timers.cancel("job", "before")).isTrue();
        });
    Runnable rolledBack =
        () ->
            separate.executeWithoutResult(
                status -> {
                  schedule.run();
                  status.setRollbackOnly();
                });
    app.transaction()
        .executeWithoutResult(status -> app.context().publishEvent(new AfterCommit(rolledBack)));
    assertThat(timers.counts().pending()).isZero();
  }

  /** Spring checks the timeout only as a statement is made. */
  @OnEveryDatabase
  void aTransactionThatCommitsAfterItsTimeoutDoesNotThrow(TestDatabase database) {
    App app = start(database, NoHandlers.class);
    app.transaction()
        .executeWithoutResult(
            status -> {
              app.timers().schedule("job", "key", FAR, null);
              Object holder =
                  TransactionSynchronizationManager.getResource(app.bean(DataSource.class));
              ((ConnectionHolder) holder).setTimeoutInMillis(-1);
            });
    assertThat(app.timers().cancel("job", "key")).isTrue();
  }

  @OnEveryDatabase
  void aCallFromAfterATransactionIsCommitted(TestDatabase database) {
    scheduleFromCallbacks(start(database, Listeners.class, NO_AUTO_COMMIT));
    scheduleFromCallbacks(start(database, Listeners.class));
  }

  private static TransactionTemplate elsewhere() {
    return new TransactionTemplate(
        new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")));
  }

  @OnEveryDatabase
  void inAnotherManagersTransactionACallCommitsOrThrows(TestDatabase database) {
    Consumer<App> readAndSchedule =
        app ->
            elsewhere()
                .executeWithoutResult(
                    status -> {
                      app.jdbc().queryForObject("select 1", Integer.class);
                      app.timers().schedule("job", "key", FAR, null);
                    });
    App manual = start(database, NoHandlers.class, NO_AUTO_COMMIT);
    assertThatIllegalStateException()
        .isThrownBy(() -> readAndSchedule.accept(manual))
        .withMessageContaining("nothing would commit");
    manual.awaitCounts(0, 0, 0);
    readAndSchedule.accept(start(database, NoHandlers.class));
    manual.awaitCounts(1, 0, 0);
  }

  @OnEveryDatabase
  void anotherManagersCommitDoesNotCommitTheTransactionAroundIt(TestDatabase database) {
    App app = start(database, NoHandlers.class, NO_AUTO_COMMIT);
    app.transaction()
        .executeWithoutResult(
            outer -> {
              elsewhere()
                  .executeWithoutResult(inner -> app.timers().schedule("job", "key", FAR, null));
              outer.setRollbackOnly();
            });
    assertThat(app.timers().counts().pending()).isZero();
  }

  @OnEveryDatabase
  void aTransactionThatCanOnlyRollBackIsRefused(TestDatabase database) {
    App app = start(database, NoHandlers.class);
    assertThatIllegalStateException()
        .isThrownBy(
            () ->
                app.transaction()
                    .executeWithoutResult(
                        outer -> {
                          app.transaction().executeWithoutResult(inner -> inner.setRollbackOnly());
                          app.timers().schedule("job", "key", FAR, null);
                        }))
        .withMessageContaining("marked for rollback");
  }

  static class Counted {
    final AtomicInteger calls = new AtomicInteger();
    volatile Consumer<String> then = key -> {};

    @DurableHandler("job")
    void handle(String key) {
      calls.incrementAndGet();
      then.accept(key);
    }
  }

  @OnEveryDatabase
  void aHandlerAtAnyIsolationCanOutlastHeartbeatsAndScheduleItsOwnKey(TestDatabase database) {
    App app = start(database, Counted.class, "timewheel.durable.max-attempts=1");
    int stored = 0;
    for (Isolation isolation :
        List.of(
            Isolation.READ_UNCOMMITTED,
            Isolation.READ_COMMITTED,
            Isolation.REPEATABLE_READ,
            Isolation.SERIALIZABLE)) {
      var committed = new CompletableFuture<Void>();
      app.bean(Counted.class).then =
          key ->
              committed.completeAsync(
                  () ->
                      app.transaction(isolation)
                          .execute(
                              status -> {
                                app.timers().counts(); // Takes the snapshot.
                                app.tap().awaitMore("update timewheel_instances", 2);
                                app.timers().schedule("job", key, FAR, null);
                                return null;
                              }),
                  Runnable::run);
      app.timers().schedule("job", isolation.name(), Instant.EPOCH, null);
      committed.join();
      app.awaitCounts(++stored, 0, 0);
    }
    assertThat(app.bean(Counted.class).calls).hasValue(stored);
  }

  @OnEveryDatabase
  void thePoolsDefaultIsolationFailsNothingAndIsKept(TestDatabase database) throws Exception {
    App app =
        start(
            database,
            Counted.class,
            NO_AUTO_COMMIT,
            "spring.datasource.hikari.transaction-isolation=TRANSACTION_SERIALIZABLE");
    Callable<Void> churn =
        () -> {
          for (int i = 0; i < 60; i++) {
            app.timers().schedule("job", "key" + i % 3, Instant.EPOCH, null);
            app.timers().cancel("job", "key" + (i + 1) % 3);
          }
          return null;
        };
    ExecutorService callers = Executors.newFixedThreadPool(4);
    try {
      for (Future<Void> done : callers.invokeAll(Collections.nCopies(4, churn))) {
        done.get();
      }
    } finally {
      callers.shutdown();
    }
    app.awaitCounts(0, 0, 0);
    assertThat(app.bean(Counted.class).calls).hasPositiveValue();
    assertThat(
            app.jdbc().execute((ConnectionCallback<Integer>) Connection::getTransactionIsolation))
        .isEqualTo(Connection.TRANSACTION_SERIALIZABLE);
  }

  @OnEveryDatabase
  void transactionsOnDifferentMissingKeysDoNotBlockEachOther(TestDatabase database) {
    App app = start(database, NoHandlers.class);
    DurableTimers timers = app.timers();
    Consumer<String> replace =
        key -> {
          assertThat(timers.cancel("job", key)).isFalse();
          assertThat(timers.retry("job", key + "2")).isFalse();
          assertThat(timers.retryAll("job")).isZero();
          timers.schedule("job", key, FAR, null);
        };
    app.transaction(Isolation.REPEATABLE_READ)
        .executeWithoutResult(
            first -> {
              replace.accept("a");
              CompletableFuture.runAsync(
                      () ->
                          app.transaction(Isolation.REPEATABLE_READ)
                              .executeWithoutResult(second -> replace.accept("b")))
                  .orTimeout(15, SECONDS)
                  .join();
            });
    app.awaitCounts(2, 0, 0);
  }

  @OnEveryDatabase
  void aCallSeesWhatWasCommittedSinceItsTransactionFirstRead(TestDatabase database) {
    App app = start(database, Gate.class);
    DurableTimers timers = app.timers();
    timers.schedule("job", "gone", FAR, null);
    timers.schedule("job", "claimed", FAR, null);
    app.transaction()
        .executeWithoutResult(
            status -> {
              assertThat(timers.counts().pending()).isEqualTo(2);
              CompletableFuture.runAsync(
                      () -> {
                        timers.cancel("job", "gone");
                        timers.schedule("job", "new", FAR, null);
                        timers.schedule("job", "claimed", Instant.EPOCH, null);
                      })
                  .join();
              app.bean(Gate.class).awaitStarted("claimed");
              assertThat(timers.cancel("job", "gone")).isFalse();
              assertThat(timers.cancel("job", "new")).isTrue();
              assertThat(timers.cancel("job", "claimed")).isFalse();
            });
    app.bean(Gate.class).open();
    app.awaitCounts(0, 0, 0);
  }

  static class TwoManagers {
    @Bean
    JdbcTransactionManager first(DataSource dataSource) {
      return new JdbcTransactionManager(dataSource);
    }

    @Bean
    JdbcTransactionManager second() {
      return new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
    }
  }

  /** Registers a callback that asks to come before all others. */
  private static void firstAfterCommit(Runnable step) {
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public int getOrder() {
            return Integer.MIN_VALUE;
          }

          @Override
          public void afterCommit() {
            step.run();
          }
        });
  }

  @OnEveryDatabase
  void anotherManagersCallbackDoesNotCommitTheTransactionAroundIt(TestDatabase database) {
    App app = start(database, TwoManagers.class);
    app.jdbc().execute("create table orders (id int)");
    var own =
        new TransactionTemplate(app.context().getBean("first", PlatformTransactionManager.class));
    for (var other :
        List.of(
            elsewhere(),
            new TransactionTemplate(
                app.context().getBean("second", PlatformTransactionManager.class)))) {
      own.executeWithoutResult(
          outer -> {
            app.jdbc().update("insert into orders values (1)");
            other.executeWithoutResult(
                inner -> firstAfterCommit(() -> app.timers().schedule("job", "key", FAR)));
            outer.setRollbackOnly();
          });
      assertThat(app.jdbc().queryForList("select id from orders")).isEmpty();
      assertThat(app.timers().counts().pending()).isZero();
    }
  }

  @OnEveryDatabase
  void aCallAfterATransactionNeedsNoSecondConnection(TestDatabase database) {
    App app =
        start(
            database,
            Listeners.class,
            NO_AUTO_COMMIT,
            "spring.datasource.hikari.maximum-pool-size=1",
            "spring.datasource.hikari.connection-timeout=1000");
    scheduleFromListenerAndEarlyCallback(app, false);
    scheduleFromListenerAndEarlyCallback(app, true);
  }

  static void scheduleFromListenerAndEarlyCallback(App app, boolean readOnly) {
    TransactionTemplate transaction = app.transaction(Isolation.DEFAULT);
    transaction.setReadOnly(readOnly);
    transaction.executeWithoutResult(
        status -> {
          firstAfterCommit(() -> app.timers().schedule("job", "early", FAR));
          if (!readOnly) {
            app.timers().schedule("job", "joined", FAR);
          }
          app.context()
              .publishEvent(new AfterCommit(() -> app.timers().schedule("job", "listener", FAR)));
        });
    assertThat(app.timers().cancel("job", "early")).isTrue();
    assertThat(app.timers().cancel("job", "listener")).isTrue();
    assertThat(app.timers().cancel("job", "joined")).isEqualTo(!readOnly);
  }

  @OnEveryDatabase
  void aManagerThatIsNoBeanIsJoinedButRefusedInItsCallbacks(TestDatabase database) {
    App app = start(database, NoHandlers.class);
    var unseen = new TransactionTemplate(new JdbcTransactionManager(app.bean(DataSource.class)));
    unseen.executeWithoutResult(
        status -> {
          app.timers().schedule("job", "undone", FAR);
          status.setRollbackOnly();
        });
    assertThatIllegalStateException()
        .isThrownBy(
            () ->
                unseen.executeWithoutResult(
                    status -> {
                      app.timers().schedule("job", "joined", FAR);
                      firstAfterCommit(() -> app.timers().schedule("job", "late", FAR));
                    }))
        .withMessageContaining("not a bean");
    assertThat(app.timers().list("job", DurableTimer.State.WAITING, null, 9))
        .map(DurableTimer::key)
        .containsExactly("joined");
  }
}
