package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Transactions queue for one timer, as for an outbox with one key, so it is always locked. */
class ContendedTimerTest extends OnDatabases {
  private static final int WRITERS = 4;

  /** So many runs do not come about through chance gaps in the queue. */
  private static final int RUNS = 15;

  private volatile boolean writing = true;

  @OnEveryDatabaseAtOnce
  void itRunsAgainAndAgain(TestDatabase database) {
    App writer = start(database, NoHandlers.class);
    Gate gate = start(database, Gate.class).bean(Gate.class);
    gate.open();
    whileWritersQueue(writer, () -> eventually().until(() -> gate.started.size() >= RUNS));
    writer.awaitCounts(0, 0, 0);
  }

  @OnEveryDatabaseAtOnce
  void aTransactionalHandlerCommitsEachOfItsRuns(TestDatabase database) {
    App app = start(database, Ledger.class);
    Ledger ledger = app.bean(Ledger.class);
    whileWritersQueue(app, () -> eventually().until(() -> ledger.attempts().size() >= RUNS));
    app.awaitCounts(0, 0, 0);
    assertThat(ledger.attempts()).containsOnly(1).hasSameSizeAs(ledger.entries());
  }

  @OnEveryDatabaseAtOnce
  void itIsTakenOverFromADeadInstance(TestDatabase database) {
    App dead = start(database, Gate.class);
    dead.timers().schedule("job", "outbox", Instant.EPOCH);
    dead.bean(Gate.class).awaitStarted("outbox");
    App heir = start(database, Gate.class);
    whileWritersQueue(
        heir,
        () -> {
          dead.tap().cut();
          heir.bean(Gate.class).awaitStarted("outbox");
        });
  }

  @OnEveryDatabaseAtOnce
  void oneLongTransactionHoldsUpOnlyItsOwnTimer(TestDatabase database) {
    App writer = start(database, NoHandlers.class);
    writer.timers().schedule("job", "held", Instant.EPOCH);
    Gate gate =
        writer
            .transaction()
            .execute(
                status -> {
                  writer.timers().scheduleIfAbsent("job", "held", Duration.ZERO);
                  App app = start(database, Gate.class);
                  // The second wait begins only when the first has been given up.
                  app.tap().awaitMore("select attempts from", 2);
                  app.timers().schedule("job", "free", Duration.ZERO);
                  app.bean(Gate.class).awaitStarted("free");
                  return app.bean(Gate.class);
                });
    gate.awaitStarted("free", "held");
  }

  private void whileWritersQueue(App app, Runnable check) {
    List<CompletableFuture<Void>> writers =
        Stream.generate(
                () ->
                    CompletableFuture.runAsync(() -> write(app), work -> new Thread(work).start()))
            .limit(WRITERS)
            .toList();
    try {
      app.tap().awaitMore("select timer_key", WRITERS);
      check.run();
    } finally {
      writing = false;
      writers.forEach(CompletableFuture::join);
    }
  }

  private void write(App app) {
    while (writing) {
      app.transaction()
          .executeWithoutResult(
              status -> {
                app.timers().scheduleIfAbsent("job", "outbox", Duration.ZERO);
                LockSupport.parkNanos(MILLISECONDS.toNanos(20));
              });
    }
  }
}
