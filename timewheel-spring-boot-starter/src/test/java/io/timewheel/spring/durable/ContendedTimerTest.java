package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Transactions queue for one timer, as for an outbox with one key, so it is always locked. */
class ContendedTimerTest extends OnDatabases {
  private int writers = 4;
  private Consumer<DurableTimers> call =
      timers -> timers.scheduleIfAbsent("job", "outbox", Duration.ZERO);

  /** So many runs do not come about through chance gaps in the queue. */
  private static final int RUNS = 15;

  private final AtomicInteger writes = new AtomicInteger();
  private volatile boolean writing = true;

  @OnEveryDatabaseAtOnce
  void itRunsAgainAndAgainWhenEachWriterMovesIt(TestDatabase database) {
    writers = 2; // So its time is never long past.
    call = timers -> timers.schedule("job", "outbox", Duration.ZERO);
    App writer = start(database, NoHandlers.class);
    whileWritersQueue(
        writer,
        () -> {
          Gate gate = start(database, Gate.class).bean(Gate.class);
          gate.open();
          eventually().until(() -> gate.started.size() >= RUNS);
        });
    writer.awaitCounts(0, 0, 0);
  }

  @OnEveryDatabaseAtOnce
  void aTransactionalHandlerCommitsItsRunsWhileWritersUseUpThePool(TestDatabase database) {
    writers = 12;
    App app = start(database, Ledger.class, "spring.datasource.hikari.maximum-pool-size=5");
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
  void aStopStoresTheEndOfItsRun(TestDatabase database) {
    App writer = start(database, NoHandlers.class);
    App app = start(database, Gate.class);
    Gate gate = app.bean(Gate.class);
    whileWritersQueue(
        writer,
        () -> {
          gate.awaitStarted("outbox");
          app.close();
          assertThat(writer.timers().find("job", "outbox").orElseThrow().state())
              .isEqualTo(DurableTimer.State.WAITING);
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
                  Gate open = app.bean(Gate.class);
                  open.open();
                  whileWritersQueue(
                      writer, () -> eventually().until(() -> open.started.size() >= RUNS));
                  assertThat(open.started).containsOnly("outbox");
                  return open;
                });
    eventually().until(() -> gate.started.contains("held"));
  }

  private void whileWritersQueue(App app, Runnable check) {
    List<CompletableFuture<Void>> threads =
        Stream.generate(
                () ->
                    CompletableFuture.runAsync(() -> write(app), work -> new Thread(work).start()))
            .limit(writers)
            .toList();
    try {
      eventually().until(() -> writes.get() > writers);
      check.run();
    } finally {
      writing = false;
      threads.forEach(CompletableFuture::join);
    }
  }

  private void write(App app) {
    while (writing) {
      app.transaction()
          .executeWithoutResult(
              status -> {
                call.accept(app.timers());
                writes.incrementAndGet();
                LockSupport.parkNanos(MILLISECONDS.toNanos(20));
              });
      // Else it takes its connection back before a thread that waits for the pool has woken.
      LockSupport.parkNanos(MILLISECONDS.toNanos(3));
    }
  }
}
