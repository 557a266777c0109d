package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.ManualTime;
import io.timewheel.spring.test.EnableManualTime;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.Assert;

/** A transactional handler's work and its timer's completion are one commit. */
class ExactlyOnceTest extends OnDatabases {
  @EnableManualTime(start = "2027-03-01T00:00:00Z")
  static class ManualLedger extends Ledger {}

  private static void afterCommit(Runnable step) {
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void afterCommit() {
            step.run();
          }
        });
  }

  private static void elsewhere(Runnable step) {
    CompletableFuture.runAsync(step, task -> new Thread(task).start())
        .orTimeout(30, SECONDS)
        .join();
  }

  private static void loseTheAnswerToThisThreadsCommit(App app) {
    var committer = new AtomicReference<>(Thread.currentThread());
    app.tap()
        .listen(
            statement -> {
              if (statement.equals("committed")
                  && committer.compareAndSet(Thread.currentThread(), null)) {
                throw new SQLException("no answer", "08006");
              }
            });
  }

  private static void advance(App app, int seconds) {
    app.bean(ManualTime.class).advance(Duration.ofSeconds(seconds));
  }

  @OnEveryDatabase
  void theCompletionTheNextTimeAndTheHistoryAreInTheCommit(TestDatabase database) {
    App app = start(database, ManualLedger.class);
    DurableTimers timers = app.timers();
    List<String> seen = new ArrayList<>();
    app.bean(Ledger.class)
        .then(
            (key, attempt) ->
                afterCommit(
                    () ->
                        elsewhere(
                            () ->
                                seen.add(
                                    timers.find("job", key).map(DurableTimer::dueAt)
                                        + " "
                                        + timers.history("job", key, 9).size()))));
    timers.schedule("job", "one-off", Duration.ZERO);
    timers.scheduleRecurring("job", "series", Duration.ofSeconds(10));
    advance(app, 10);
    assertThat(seen).containsExactly("Optional.empty 0", "Optional[2027-03-01T00:00:20Z] 1");
    assertThat(timers.history("job", 9)).hasSize(1);
  }

  @OnEveryDatabase
  @ExtendWith(OutputCaptureExtension.class)
  void theMethodsRollbackRulesHoldAndAFailureAtCommitIsAFailedAttempt(
      TestDatabase database, CapturedOutput log) {
    App app = start(database, ManualLedger.class);
    Ledger ledger = app.bean(Ledger.class);
    Map<String, Scripted.Script> firstAttempts = new LinkedHashMap<>();
    firstAttempts.put("unchecked", (key, attempt) -> Assert.state(false, "on purpose"));
    firstAttempts.put(
        "checked",
        (key, attempt) -> {
          throw new IOException("on purpose");
        });
    firstAttempts.put(
        "doomed",
        (key, attempt) ->
            app.transaction().executeWithoutResult(TransactionStatus::setRollbackOnly));
    firstAttempts.put(
        "marked",
        (key, attempt) -> TransactionAspectSupport.currentTransactionStatus().setRollbackOnly());
    ledger.then(
        (key, attempt) -> {
          if (attempt.number() == 1) {
            firstAttempts.get(key).run(key, attempt);
          }
        });
    firstAttempts.keySet().forEach(key -> app.timers().schedule("job", key, Duration.ZERO));
    advance(app, 5);
    assertThat(ledger.attempts()).containsExactly(1, 1, 1, 1, 2, 2, 2, 2);
    assertThat(ledger.entries())
        .containsExactlyInAnyOrder("unchecked", "checked", "checked", "doomed", "marked");
    assertThat(log.toString()).containsOnlyOnce("Add rollbackFor").contains("key 'checked' threw");
    assertThat(app.timers().history("job", "doomed", 9).get(0).error())
        .contains("UnexpectedRollbackException");
    assertThat(app.jdbc().queryForList("select name from timewheel_receipts")).isEmpty();
  }

  @OnEveryDatabase
  void aFailureAfterTheCommitRepeatsNothing(TestDatabase database) {
    App app = start(database, ManualLedger.class);
    app.bean(Ledger.class)
        .then((key, attempt) -> afterCommit(() -> Assert.state(false, "on purpose")));
    app.timers().schedule("job", "key", Duration.ZERO);
    advance(app, 60);
    assertThat(app.bean(Ledger.class).entries()).containsExactly("key");
    assertThat(app.timers().find("job", "key")).isEmpty();
  }

  @OnEveryDatabase
  void itsOwnKeyCanBeCancelledOrScheduledFromInside(TestDatabase database) {
    App app = start(database, ManualLedger.class);
    DurableTimers timers = app.timers();
    app.bean(Ledger.class)
        .then(
            (key, attempt) -> {
              if (key.equals("cancelled")) {
                assertThat(timers.cancel("job", key)).isFalse();
              } else {
                timers.schedule("job", key, FAR);
              }
            });
    timers.scheduleRecurring("job", "cancelled", Duration.ofSeconds(1));
    timers.schedule("job", "moved", Duration.ZERO);
    advance(app, 60);
    assertThat(app.bean(Ledger.class).entries()).containsExactlyInAnyOrder("cancelled", "moved");
    assertThat(timers.list("job", DurableTimer.State.WAITING, null, 9))
        .map(DurableTimer::dueAt)
        .containsExactly(FAR);
  }

  @OnEveryDatabase
  void aCallerThatHoldsTheTimerAndWaitsForTheHandlersRowIsNoDeadlock(TestDatabase database) {
    for (boolean cancels : List.of(true, false)) {
      App app = start(database, Ledger.class);
      Ledger ledger = app.bean(Ledger.class);
      app.jdbc().update("delete from orders");
      app.jdbc().update("insert into orders values (1, 0)");
      var orderLocked = new CompletableFuture<Void>();
      var timerLocked = new CompletableFuture<Void>();
      ledger.then(
          (key, attempt) -> {
            app.jdbc().update("update orders set version = version + 1 where id = 1");
            orderLocked.complete(null);
            timerLocked.join();
          });
      app.timers().schedule("job", "key", Instant.EPOCH);
      orderLocked.join();
      app.transaction()
          .executeWithoutResult(
              status -> {
                if (cancels) {
                  assertThat(app.timers().cancel("job", "key")).isFalse();
                } else {
                  app.timers().schedule("job", "key", FAR);
                }
                timerLocked.complete(null);
                app.jdbc().update("update orders set version = version + 10 where id = 1");
              });
      eventually()
          .until(
              () ->
                  app.jdbc()
                      .queryForList(
                          "select name from timewheel_timers where claimed_by is not null")
                      .isEmpty());
      app.awaitCounts(cancels ? 0 : 1, 0, 0);
      assertThat(ledger.attempts()).containsExactly(1);
      assertThat(app.jdbc().queryForObject("select version from orders", Integer.class))
          .isEqualTo(11);
      assertThat(app.jdbc().queryForList("select name from timewheel_receipts")).isEmpty();
      app.close();
    }
  }

  @OnEveryDatabase
  void aSerializableHandlerKeepsItsLevelAndSurvivesAMoveFromOutside(TestDatabase database) {
    App app = start(database, Ledger.Serializable.class);
    List<Integer> levels = new CopyOnWriteArrayList<>();
    app.bean(Ledger.class)
        .then(
            (key, attempt) -> {
              levels.add(
                  app.jdbc()
                      .execute((ConnectionCallback<Integer>) Connection::getTransactionIsolation));
              elsewhere(() -> app.timers().schedule("job", key, FAR));
            });
    app.timers().schedule("job", "key", Instant.EPOCH);
    eventually()
        .until(
            () ->
                app.timers().list("job", DurableTimer.State.WAITING, null, 1).stream()
                    .anyMatch(timer -> timer.dueAt().equals(FAR)));
    assertThat(levels).containsExactly(Connection.TRANSACTION_SERIALIZABLE);
    assertThat(app.bean(Ledger.class).entries()).containsExactly("key");
  }

  @OnEveryDatabaseAtOnce
  void anInstanceThatWasTakenForDeadCannotCommit(TestDatabase database) {
    App paused = start(database, Ledger.class);
    var goOn = new CompletableFuture<Void>();
    var ended = new CountDownLatch(2);
    paused
        .bean(Ledger.class)
        .then(
            (key, attempt) -> {
              TransactionSynchronizationManager.registerSynchronization(
                  new TransactionSynchronization() {
                    @Override
                    public void afterCompletion(int status) {
                      ended.countDown();
                    }
                  });
              goOn.join();
              if (key.equals("checked")) {
                throw new IOException("on purpose");
              }
            });
    Stream.of("returning", "checked")
        .forEach(key -> paused.timers().schedule("job", key, Instant.EPOCH));
    eventually().until(() -> paused.bean(Ledger.class).attempts().size() == 2);
    paused.tap().cut();
    App heir = start(database, Ledger.class);
    heir.awaitCounts(0, 0, 0);

    paused.tap().mend();
    goOn.complete(null);
    eventually().until(() -> ended.getCount() == 0);
    assertThat(heir.bean(Ledger.class).entries()).containsExactlyInAnyOrder("returning", "checked");
  }

  /** With the timer's row locked, only the receipt says that the work is done. */
  @OnEveryDatabaseAtOnce
  void aCrashJustAfterSuchACommitRepeatsNothing(TestDatabase database) {
    App crashing = start(database, Ledger.class);
    var locked = new CompletableFuture<Void>();
    var committed = new CompletableFuture<Void>();
    crashing
        .bean(Ledger.class)
        .then(
            (key, attempt) -> {
              locked.join();
              afterCommit(
                  () -> {
                    crashing.tap().cut();
                    committed.complete(null);
                  });
            });
    crashing.timers().schedule("job", "key", Instant.EPOCH);
    eventually().until(() -> crashing.bean(Ledger.class).attempts().size() == 1);
    App heir = start(database, Ledger.class);
    heir.transaction()
        .executeWithoutResult(
            status -> {
              heir.timers().cancel("job", "key");
              locked.complete(null);
              committed.join();
              status.setRollbackOnly();
            });
    heir.awaitCounts(0, 0, 0);
    assertThat(heir.bean(Ledger.class).attempts()).isEmpty();
    assertThat(heir.bean(Ledger.class).entries()).containsExactly("key");
  }

  @OnEveryDatabase
  void aCommitThatGaveNoAnswerRepeatsNothing(TestDatabase database) {
    for (Class<?> beans : List.of(Ledger.class, Ledger.Serializable.class)) {
      App app = start(database, beans, "timewheel.durable.retry-delay=1ms");
      app.jdbc().update("delete from ledger");
      app.bean(Ledger.class).then((key, attempt) -> loseTheAnswerToThisThreadsCommit(app));
      app.timers().schedule("job", "key", Instant.EPOCH);
      app.awaitCounts(0, 0, 0);
      assertThat(app.bean(Ledger.class).entries()).containsExactly("key");
      app.close();
    }
  }

  /** Puts advice that tries once more around the transaction, as {@code @Retryable} does. */
  private static void retryOnce(App app) {
    MethodInterceptor retrying =
        call -> {
          try {
            return ((ProxyMethodInvocation) call).invocableClone().proceed();
          } catch (RuntimeException first) {
            return call.proceed();
          }
        };
    ((Advised) app.bean(Ledger.class)).addAdvice(0, retrying);
  }

  @OnEveryDatabase
  void adviceThatRetriesRepeatsNothingThatWasCommitted(TestDatabase database) {
    for (Class<?> beans : List.of(Ledger.class, Ledger.Serializable.class)) {
      App app = start(database, beans, "timewheel.durable.retry-delay=1ms");
      Ledger ledger = app.bean(Ledger.class);
      app.jdbc().update("delete from ledger");
      retryOnce(app);
      Set<String> tried = ConcurrentHashMap.newKeySet();
      ledger.then(
          (key, attempt) -> {
            if (!tried.add(key)) {
              return;
            }
            switch (key) {
              case "no answer" -> loseTheAnswerToThisThreadsCommit(app);
              case "callback" -> afterCommit(() -> Assert.state(false, "on purpose"));
              default -> throw new IllegalStateException("on purpose");
            }
          });
      List<String> keys = List.of("no answer", "callback", "rolled back");
      for (String key : keys) {
        int before = ledger.attempts().size();
        app.timers().schedule("job", key, Instant.EPOCH);
        eventually().until(() -> ledger.attempts().size() == before + 2);
        app.awaitCounts(0, 0, 0);
      }
      app.context().stop();
      assertThat(ledger.entries()).containsExactlyInAnyOrderElementsOf(keys);
      app.close();
    }
  }

  @OnEveryDatabaseAtOnce
  void theNextRunHereWaitsForTheCallbacksOfTheLast(TestDatabase database) {
    App app = start(database, Ledger.class);
    Ledger ledger = app.bean(Ledger.class);
    var goOn = new CompletableFuture<Void>();
    ledger.then((key, attempt) -> afterCommit(goOn::join));
    app.timers().scheduleRecurring("job", "key", Duration.ofMillis(50));
    eventually().until(() -> !ledger.entries().isEmpty());
    app.awaitChanceToTakeOver();
    int runs = ledger.attempts().size();
    goOn.complete(null);
    assertThat(runs).isOne();
    eventually().until(() -> ledger.attempts().size() > 2);
  }

  /** Spring would commit after the checked exception that an interrupt causes. */
  @OnEveryDatabase
  void theWorkOfAnInterruptedAttemptIsRolledBack(TestDatabase database) {
    App app = start(database, Ledger.class);
    app.bean(Ledger.class).then((key, attempt) -> new CountDownLatch(1).await());
    app.timers().schedule("job", "key", Instant.EPOCH);
    Ledger interrupted = app.bean(Ledger.class);
    eventually().until(() -> interrupted.attempts().size() == 1);
    app.close();
    App heir = start(database, Ledger.class);
    heir.awaitCounts(0, 0, 0);
    assertThat(heir.bean(Ledger.class).entries()).containsExactly("key");
  }

  @EnableManualTime
  static class OnAnotherDatabase extends Ledger {
    @Bean
    static JdbcTransactionManager transactionManager() {
      return new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
    }
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aTransactionThatCannotCompleteItsTimerIsLoggedOnce(CapturedOutput log) {
    String warning = "runs at least once, not exactly once";
    for (Class<?> beans : List.of(ManualLedger.class, OnAnotherDatabase.class)) {
      assertThat(log).doesNotContain(warning);
      try (App app = start(TestDatabase.H2, beans)) {
        Stream.of("a", "b").forEach(key -> app.timers().schedule("job", key, Duration.ZERO));
        advance(app, 1);
      }
    }
    assertThat(log.toString()).containsOnlyOnce(warning);
  }

  @OnEveryDatabase
  void aTransactionThatAPlainHandlerCallsCompletesNothing(TestDatabase database) {
    App app = start(database, Scripted.OnManualTime.class);
    app.bean(Scripted.class).then =
        (key, attempt) -> {
          app.transaction()
              .executeWithoutResult(status -> app.jdbc().queryForObject("select 1", Integer.class));
          Assert.state(attempt.number() > 1, "on purpose");
        };
    app.timers().schedule("job", "key", Duration.ZERO);
    advance(app, 5);
    assertThat(app.bean(Scripted.class).calls).hasSize(2);
  }
}
