package io.timewheel.spring.durable;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.Assert;

/** What one instance does with its timers. */
class DurableTimersTest extends OnDatabases {
  record Parcel(String text, Instant sent) {}

  record Call(String key, List<Parcel> payload, Instant at) {}

  static class Recipient {
    final BlockingQueue<Call> calls = new LinkedBlockingQueue<>();
    volatile Consumer<String> then = key -> {};

    @DurableHandler("parcel")
    void receive(String key, List<Parcel> payload) {
      calls.add(new Call(key, payload, Instant.now()));
      then.accept(key);
    }
  }

  static class NewRecipient {
    final CompletableFuture<Boolean> inTransaction = new CompletableFuture<>();

    public CompletableFuture<Boolean> inTransaction() {
      return inTransaction;
    }

    @Transactional
    @DurableHandler("new")
    public void receive(String key) {
      inTransaction.complete(TransactionSynchronizationManager.isActualTransactionActive());
    }
  }

  static final Instant SENT = Instant.parse("2027-01-01T00:00:00Z");

  App app;
  DurableTimers timers;
  Recipient recipient;
  TransactionTemplate transaction;

  void open(TestDatabase database, String... more) {
    app =
        start(
            database,
            Recipient.class,
            Databases.with(
                List.of("timewheel.durable.max-attempts=3", "timewheel.durable.retry-delay=40ms"),
                more));
    timers = app.timers();
    recipient = app.bean(Recipient.class);
    transaction = app.transaction();
  }

  static List<Parcel> parcel(String text) {
    return List.of(new Parcel(text, SENT));
  }

  void now(String key, String text) {
    timers.schedule("parcel", key, Instant.now(), parcel(text));
  }

  Call next() throws InterruptedException {
    return requireNonNull(recipient.calls.poll(20, SECONDS), "nothing was delivered");
  }

  void awaitCounts(long pending, long parked) {
    app.awaitCounts(pending, 0, parked);
  }

  /** Starts a run that waits for a permit, and then fails if asked to. */
  Semaphore running(String key, boolean fails) throws InterruptedException {
    var release = new Semaphore(0);
    recipient.then =
        unused -> {
          recipient.then = later -> {};
          release.acquireUninterruptibly();
          Assert.state(!fails, "failed on purpose");
        };
    now(key, "first");
    next();
    await().until(release::hasQueuedThreads);
    return release;
  }

  @OnEveryDatabase
  void deliversATypedPayloadOnceAndNotEarly(TestDatabase database) throws Exception {
    open(database);
    String key = "é:'; drop table --%_😀";
    Instant due = Instant.now().plusNanos(150_000_001);
    timers.schedule("parcel", key, due, parcel("héllo"));
    Call call = next();
    assertThat(call.key()).isEqualTo(key);
    assertThat(call.payload()).isEqualTo(parcel("héllo"));
    assertThat(call.at()).isAfterOrEqualTo(due);
    awaitCounts(0, 0);
    assertThat(recipient.calls).isEmpty();
  }

  @OnEveryDatabase
  void scheduleMovesAndCancelRemoves(TestDatabase database) throws Exception {
    open(database);
    timers.schedule("parcel", "moved", FAR, parcel("old"));
    timers.schedule("parcel", "cancelled", FAR, null);
    assertThat(timers.cancel("parcel", "cancelled")).isTrue();
    assertThat(timers.cancel("parcel", "cancelled")).isFalse();
    awaitCounts(1, 0);
    now("moved", "new");
    assertThat(next().payload()).isEqualTo(parcel("new"));
    awaitCounts(0, 0);
  }

  @OnEveryDatabase
  void aRollbackUndoesScheduleAndCancel(TestDatabase database) {
    open(database);
    timers.schedule("parcel", "kept", FAR, null);
    transaction.executeWithoutResult(
        status -> {
          now("never", "never");
          assertThat(timers.cancel("parcel", "kept")).isTrue();
          status.setRollbackOnly();
        });
    awaitCounts(1, 0);
    assertThat(timers.cancel("parcel", "kept")).isTrue();
    assertThat(recipient.calls).isEmpty();
  }

  @OnEveryDatabase
  void twoTransactionsMayInsertOneKey(TestDatabase database) throws Exception {
    open(database);
    var second =
        transaction.execute(
            first -> {
              timers.schedule("parcel", "key", FAR, parcel("first"));
              var rival =
                  CompletableFuture.runAsync(
                      () ->
                          transaction.executeWithoutResult(
                              status -> {
                                now("key", "second");
                                timers.schedule(
                                    "parcel", "proof that the transaction lives", FAR, null);
                              }));
              assertThatThrownBy(() -> rival.get(300, MILLISECONDS))
                  .isInstanceOf(TimeoutException.class);
              return rival;
            });
    second.get();
    assertThat(next().payload()).isEqualTo(parcel("second"));
    awaitCounts(1, 0);
  }

  @OnEveryDatabase
  void aTimerMovedWhileRunningFiresAgainAfterwards(TestDatabase database) throws Exception {
    open(database);
    moveWhileRunning(/* runFails= */ false);
    moveWhileRunning(/* runFails= */ true);
  }

  private void moveWhileRunning(boolean runFails) throws Exception {
    Semaphore release = running("key", runFails);
    assertThat(timers.cancel("parcel", "key")).isFalse();
    now("key", "moved");
    now("other", "other");
    assertThat(next().key()).isEqualTo("other");
    awaitCounts(1, 0);
    assertThat(recipient.calls).isEmpty();
    release.release();
    assertThat(next().payload()).isEqualTo(parcel("moved"));
    awaitCounts(0, 0);
    assertThat(recipient.calls).isEmpty();
  }

  @OnEveryDatabase
  void slowHandlersHoldUpNoOthers(TestDatabase database) throws Exception {
    open(database);
    List<Semaphore> slow = new ArrayList<>();
    for (int i = 0; i < 7; i++) {
      slow.add(running("slow" + i, false));
    }
    try {
      transaction.executeWithoutResult(
          status -> IntStream.range(0, 60).forEach(i -> now("quick" + i, "")));
      await().atMost(Duration.ofSeconds(20)).until(() -> recipient.calls.size() == 60);
    } finally {
      slow.forEach(Semaphore::release);
    }
  }

  @OnEveryDatabase
  void aTimerCancelledWhileRunningIsNotRetried(TestDatabase database) throws Exception {
    open(database);
    Semaphore release = running("key", true);
    assertThat(timers.cancel("parcel", "key")).isFalse();
    release.release();
    awaitCounts(0, 0);
    assertThat(recipient.calls).isEmpty();
  }

  @OnEveryDatabase
  void failuresBackOffParkAndCanBeRetried(TestDatabase database) throws Exception {
    open(database);
    recipient.then =
        key -> {
          throw new InternalError("broken");
        };
    now("a", "a");
    List<Instant> attempts = List.of(next().at(), next().at(), next().at());
    assertThat(attempts.get(1)).isAfter(attempts.get(0).plusMillis(40));
    assertThat(attempts.get(2)).isAfter(attempts.get(1).plusMillis(80));
    now("b", "b");
    now("c", "c");
    awaitCounts(0, 3);
    assertThat(recipient.calls).hasSize(6);
    assertThat(timers.parked("parcel", 2)).containsExactly("a", "b");
    assertThat(timers.parked("parce", 2)).isEmpty();

    recipient.then = key -> {};
    assertThat(timers.retry("parcel", "a")).isTrue();
    awaitCounts(0, 2);
    assertThat(timers.retry("parcel", "a")).isFalse();
    assertThat(timers.retryAll("parcel")).isEqualTo(2);
    awaitCounts(0, 0);
    assertThat(recipient.calls).hasSize(9);
  }

  @OnEveryDatabase
  void anUnreadablePayloadOrUnknownNameLosesAndBlocksNothing(TestDatabase database)
      throws Exception {
    open(database);
    timers.schedule("parcel", "unreadable", Instant.now(), 42);
    timers.schedule("new", "unknown", Instant.now(), null);
    now("fine", "fine");
    assertThat(next().key()).isEqualTo("fine");
    app.awaitCounts(1, 1, 1);
    app.close();
    app = start(database, NewRecipient.class, "spring.main.lazy-initialization=true");
    timers = app.timers();
    assertThat(app.bean(NewRecipient.class).inTransaction().get(20, SECONDS)).isTrue();
    awaitCounts(0, 1);
  }

  @OnEveryDatabase
  void worksWithAPoolThatDoesNotAutoCommit(TestDatabase database) throws Exception {
    open(database, "spring.datasource.hikari.auto-commit=false");
    now("key", "text");
    assertThat(next().key()).isEqualTo("key");
    awaitCounts(0, 0);
  }

  @OnEveryDatabase
  void refusesWhatItCannotStore(TestDatabase database) {
    open(database);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> now("k".repeat(201), ""))
        .withMessageContainingAll("200", "201 characters");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> now("a\0b", ""))
        .withMessageContaining("'a?b'");
    assertThatIllegalArgumentException().isThrownBy(() -> now("\ud800", ""));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> timers.cancel("a:b", "key"))
        .withMessageContaining("'a:b'");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> timers.schedule("parcel", "key", Instant.MAX, null))
        .withMessageContaining(Instant.MAX.toString());
    assertThatIllegalArgumentException()
        .isThrownBy(() -> timers.schedule("parcel", "key", FAR, "x".repeat(65_535)))
        .withMessageContainingAll("65537", "65536");
    timers.schedule("n".repeat(64), "k".repeat(200), FAR, "x".repeat(65_534));
    awaitCounts(1, 0);
  }

  @OnEveryDatabase
  void keysAndNamesCompareExactly(TestDatabase database) throws Exception {
    open(database);
    List<String> keys =
        List.of("a", "A", "a ", "á", "a\u0301", "ss", "ß", "😀", "😁", "€".repeat(200));
    keys.forEach(key -> timers.schedule("parcel", key, FAR, parcel(key)));
    timers.schedule("PARCEL", "a", Instant.EPOCH, null);
    app.awaitCounts(keys.size() + 1, 1, 0);
    for (String key : keys) {
      now(key, key);
      assertThat(next().key()).isEqualTo(key);
    }
    assertThat(timers.cancel("PARCEL", "A")).isFalse();
    assertThat(timers.cancel("PARCEL", "a")).isTrue();
    awaitCounts(0, 0);
  }

  @OnEveryDatabase
  void theLargestPayloadArrivesWhole(TestDatabase database) throws Exception {
    open(database);
    String text = "x".repeat(65_536 - "[{'text':'','sent':'2027-01-01T00:00:00Z'}]".length());
    assertThatIllegalArgumentException().isThrownBy(() -> now("key", text + "x"));
    now("key", text);
    assertThat(next().payload()).isEqualTo(parcel(text));
  }

  @OnEveryDatabase
  void aTimerIsDueAtItsMicrosecondInAnyYear(TestDatabase database) throws Exception {
    open(database);
    for (String time :
        List.of(
            "2037-10-25T01:30:00.000001Z",
            "2038-01-19T03:14:08.5Z",
            "9998-12-31T23:59:59.999999Z")) {
      Instant due = Instant.parse(time);
      app.clock().stopAt(due.minusNanos(1));
      timers.schedule("parcel", time, due, parcel(time));
      timers.schedule("parcel", "earlier", Instant.EPOCH, parcel(time));
      assertThat(next().key()).isEqualTo("earlier");
      awaitCounts(1, 0);
      app.clock().stopAt(due);
      assertThat(next().key()).isEqualTo(time);
    }
  }

  @OnEveryDatabase
  void aHandlerInterruptedByShutdownRunsAgainWithNoAttemptUsed(TestDatabase database)
      throws Exception {
    App first = start(database, Gate.class, "timewheel.durable.max-attempts=1");
    first.timers().schedule("job", "key", Instant.EPOCH, null);
    first.bean(Gate.class).awaitStarted("key");
    first.context().stop();
    first.awaitCounts(1, 1, 0);
    first.bean(Gate.class).open();
    first.context().start();
    first.awaitCounts(0, 0, 0);
    assertThat(first.bean(Gate.class).started).containsExactly("key", "key");
  }
}
