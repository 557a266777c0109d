package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.transaction.annotation.Isolation;

/** What a caller's isolation level does to its calls, and does not do to deliveries. */
class IsolationTest extends OnDatabases {
  private static final List<Isolation> WITH_SNAPSHOT =
      List.of(Isolation.REPEATABLE_READ, Isolation.SERIALIZABLE);

  static class TwoNames extends Scripted {
    final List<String> others = new CopyOnWriteArrayList<>();

    @DurableHandler("other")
    void handleOther(String key) {
      others.add(key);
    }
  }

  private static void elsewhere(Runnable step) {
    CompletableFuture.runAsync(step, task -> new Thread(task).start())
        .orTimeout(30, SECONDS)
        .join();
  }

  private App withParked(TestDatabase database, String... keys) {
    App app = start(database, TwoNames.class);
    app.bean(TwoNames.class).alwaysThrow(new ParkTimerException("on purpose"));
    Stream.of(keys).forEach(key -> app.timers().schedule("job", key, Instant.EPOCH));
    app.awaitCounts(0, 0, keys.length);
    app.bean(TwoNames.class).then = (key, attempt) -> {};
    return app;
  }

  /** MySQL has no such check: it changes the latest row. */
  @ParameterizedTest
  @EnumSource(names = "MYSQL", mode = EnumSource.Mode.EXCLUDE)
  void aChangeSinceASnapshotIsAFailureThatCallersCanRetry(TestDatabase database) {

    App app =
        start(
            database,
            NoHandlers.class,
            "spring.datasource.url="
                + url(database)
                + (database.isMariaDb() ? "&sessionVariables=innodb_snapshot_isolation=ON" : ""));
    DurableTimers timers = app.timers();
    timers.schedule("job", "key", FAR);
    assertThatThrownBy(
            () ->
                app.transaction(Isolation.REPEATABLE_READ)
                    .executeWithoutResult(
                        status -> {
                          assertThat(timers.find("job", "key")).isPresent();
                          elsewhere(() -> timers.schedule("job", "key", Instant.EPOCH));
                          timers.cancel("job", "key");
                        }))
        .isInstanceOf(ConcurrencyFailureException.class);
    assertThat(timers.cancel("job", "key")).isTrue();
  }

  /** Only MySQL and MariaDB can change a row that is not in the snapshot. */
  @OnEveryDatabase
  void cancellingATimerAddedSinceTheSnapshotRemovesItOrThrows(TestDatabase database) {
    App app = start(database, NoHandlers.class);
    DurableTimers timers = app.timers();
    boolean refuses = database == TestDatabase.H2 || database == TestDatabase.POSTGRESQL;
    // Under SERIALIZABLE, their count would keep the timer from being added.
    for (Isolation isolation : refuses ? WITH_SNAPSHOT : List.of(Isolation.REPEATABLE_READ)) {
      Runnable cancel =
          () ->
              app.transaction(isolation)
                  .executeWithoutResult(
                      status -> {
                        assertThat(timers.counts().pending()).isZero();
                        elsewhere(() -> timers.schedule("job", "new", FAR));
                        assertThat(timers.cancel("job", "new")).isTrue();
                      });
      if (refuses) {
        assertThatThrownBy(cancel::run).isInstanceOf(ConcurrencyFailureException.class);
        assertThat(timers.cancel("job", "new")).isTrue();
      } else {
        cancel.run();
      }
      assertThat(timers.find("job", "new")).isEmpty();
    }
  }

  @OnEveryDatabase
  void cancellingAMissingTimerLeavesNothing(TestDatabase database) {
    App app = start(database, NoHandlers.class);
    for (Isolation isolation : WITH_SNAPSHOT) {
      app.transaction(isolation)
          .executeWithoutResult(status -> assertThat(app.timers().cancel("job", "none")).isFalse());
    }
    assertThat(app.jdbc().queryForList("select name from timewheel_timers")).isEmpty();
  }

  /** MySQL and MariaDB lock what such a transaction reads. */
  @ParameterizedTest
  @EnumSource(names = {"H2", "POSTGRESQL"})
  void lookingForAMissingTimerHoldsUpNoOtherKey(TestDatabase database) {
    App app = start(database, NoHandlers.class);
    DurableTimers timers = app.timers();
    for (boolean readOnly : List.of(false, true)) {
      var transaction = app.transaction(Isolation.SERIALIZABLE);
      transaction.setReadOnly(readOnly);
      timers.schedule("job", "a", FAR);
      transaction.executeWithoutResult(
          status -> {
            assertThat(timers.find("job", "a")).isPresent();
            assertThat(timers.find("job", "m")).isEmpty();
            elsewhere(() -> timers.schedule("other", "m" + readOnly, FAR));
          });
    }
    app.awaitCounts(3, 0, 0);
  }

  /** MySQL and MariaDB lock what such a transaction reads. */
  @ParameterizedTest
  @EnumSource(names = {"H2", "POSTGRESQL"})
  void aSerializableReaderHoldsUpNoDelivery(TestDatabase database) {
    App app = withParked(database, "a", "b");
    DurableTimers timers = app.timers();
    app.transaction(Isolation.SERIALIZABLE)
        .executeWithoutResult(
            status -> {
              assertThat(timers.counts().parked()).isEqualTo(2);
              assertThat(timers.parked("job", 9)).containsExactly("a", "b");
              for (DurableTimer.State state : DurableTimer.State.values()) {
                assertThat(timers.list("job", state, null, 9))
                    .hasSize(state == DurableTimer.State.PARKED ? 2 : 0);
              }
              assertThat(timers.retryAll("job")).isEqualTo(2);
              elsewhere(() -> timers.schedule("other", "key", Instant.EPOCH));
              eventually().until(() -> app.bean(TwoNames.class).others.contains("key"));
            });
    app.awaitCounts(0, 0, 0);
  }

  @OnEveryDatabase
  void aSerializableReaderNeedsNothingMoreFromThePool(TestDatabase database) {
    App app =
        start(
            database,
            NoHandlers.class,
            "spring.datasource.hikari.maximum-pool-size=1",
            "spring.datasource.hikari.connection-timeout=1000");
    app.timers().schedule("job", "key", FAR);
    app.transaction(Isolation.SERIALIZABLE)
        .executeWithoutResult(status -> assertThat(app.timers().counts().pending()).isOne());
  }
}
