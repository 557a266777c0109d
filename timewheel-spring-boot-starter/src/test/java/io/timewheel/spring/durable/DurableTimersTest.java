package io.timewheel.spring.durable;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.timewheel.spring.Apps;
import java.nio.file.Path;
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
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.Assert;

/** One suite, on an H2 file and on PostgreSQL. */
class DurableTimersTest {
  @Nested
  class OnH2 extends Suite {
    @Override
    List<String> database(Path directory) {
      return Databases.h2(directory);
    }
  }

  @Nested
  @EnabledIfEnvironmentVariable(named = Databases.POSTGRES, matches = ".+")
  class OnPostgres extends Suite {
    @Override
    List<String> database(Path directory) {
      return Databases.postgres();
    }

    @Test
    void aLockedRowCostsNoRunningTimerItsClaim() throws Exception {
      Semaphore locked = running("locked", false);
      Semaphore other = running("other", false);
      JdbcTemplate jdbc = app.getBean(JdbcTemplate.class);

      String quiet =
          "select clock_timestamp() - last_heartbeat > ? * interval '1 second' from timewheel_timers where task_instance = ?";
      transaction.executeWithoutResult(
          status -> {
            now("locked", "moved");
            await()
                .pollInSameThread()
                .atMost(Duration.ofMinutes(1))
                .until(() -> jdbc.queryForObject(quiet, Boolean.class, 21, "parcel:locked"));
            assertThat(jdbc.queryForObject(quiet, Boolean.class, 12, "parcel:other")).isFalse();
          });
      await().until(() -> !jdbc.queryForObject(quiet, Boolean.class, 12, "parcel:locked"));
      assertThat(recipient.calls).isEmpty();
      other.release();
      locked.release();
      assertThat(next().payload()).isEqualTo(parcel("moved"));
      awaitCounts(0, 0);
    }
  }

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

  abstract static class Suite {
    static final Instant SENT = Instant.parse("2027-01-01T00:00:00Z");
    static final Instant FAR = Instant.parse("9998-12-31T23:59:59Z");

    List<String> database;
    ConfigurableApplicationContext app;
    DurableTimers timers;
    Recipient recipient;
    TransactionTemplate transaction;

    abstract List<String> database(Path directory);

    @BeforeEach
    void open(@TempDir Path directory) {
      database = database(directory);
      start();
    }

    void start(String... more) {
      List<String> settings = new ArrayList<>(List.of(Databases.with(database, more)));
      settings.addAll(
          List.of("timewheel.durable.max-attempts=3", "timewheel.durable.retry-delay=40ms"));
      app = Apps.startWith("datasource", Recipient.class, settings.toArray(String[]::new));
      timers = app.getBean(DurableTimers.class);
      recipient = app.getBean(Recipient.class);
      transaction = app.getBean(TransactionTemplate.class);
    }

    @AfterEach
    void close() {
      app.close();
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
      await()
          .untilAsserted(
              () ->
                  assertThat(timers.counts())
                      .isEqualTo(new DurableTimers.Counts(pending, 0, parked)));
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

    @Test
    void deliversATypedPayloadOnceAndNotEarly() throws Exception {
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

    @Test
    void scheduleMovesAndCancelRemoves() throws Exception {
      timers.schedule("parcel", "moved", FAR, parcel("old"));
      timers.schedule("parcel", "cancelled", FAR, null);
      assertThat(timers.cancel("parcel", "cancelled")).isTrue();
      assertThat(timers.cancel("parcel", "cancelled")).isFalse();
      awaitCounts(1, 0);
      now("moved", "new");
      assertThat(next().payload()).isEqualTo(parcel("new"));
      awaitCounts(0, 0);
    }

    @Test
    void aRollbackUndoesScheduleAndCancel() {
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

    @Test
    void twoTransactionsMayInsertOneKey() throws Exception {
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

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTimerMovedWhileRunningFiresAgainAfterwards(boolean runFails) throws Exception {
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

    @Test
    void slowHandlersHoldUpNoOthers() throws Exception {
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

    @Test
    void aTimerCancelledWhileRunningIsNotRetried() throws Exception {
      Semaphore release = running("key", true);
      assertThat(timers.cancel("parcel", "key")).isFalse();
      release.release();
      awaitCounts(0, 0);
      assertThat(recipient.calls).isEmpty();
    }

    @Test
    void failuresBackOffParkAndCanBeRetried() throws Exception {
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

    @Test
    void anUnreadablePayloadOrUnknownNameLosesAndBlocksNothing() throws Exception {
      timers.schedule("parcel", "unreadable", Instant.now(), 42);
      timers.schedule("new", "unknown", Instant.now(), null);
      now("fine", "fine");
      assertThat(next().key()).isEqualTo("fine");
      awaitCounts(1, 1);
      app.close();
      app =
          Apps.startWith(
              "datasource",
              NewRecipient.class,
              Databases.with(database, "spring.main.lazy-initialization=true"));
      timers = app.getBean(DurableTimers.class);
      assertThat(app.getBean(NewRecipient.class).inTransaction().get(20, SECONDS)).isTrue();
      awaitCounts(0, 1);
    }

    @Test
    void worksWithAPoolThatDoesNotAutoCommit() throws Exception {
      app.close();
      start("spring.datasource.hikari.auto-commit=false");
      now("key", "text");
      assertThat(next().key()).isEqualTo("key");
      awaitCounts(0, 0);
    }

    @Test
    void opensRowsOfStoredFormatOne() throws Exception {
      app.getBean(JdbcTemplate.class)
          .update(
              "insert into timewheel_timers (task_name, task_instance, task_data, execution_time, picked, picked_by, last_heartbeat, consecutive_failures, version, state)"
                  + " values ('timewheel-v1', 'parcel:left:by a crash', ?, timestamp with time zone '2020-01-01 00:00:00+00', true, 'gone',"
                  + " timestamp with time zone '2020-01-01 00:00:00+00', 0, 7, 'armed')",
              (Object) "[{\"text\":\"old\",\"sent\":\"2027-01-01T00:00:00Z\"}]".getBytes(UTF_8));
      app.stop();
      app.start();
      Call call = next();
      assertThat(call.key()).isEqualTo("left:by a crash");
      assertThat(call.payload()).isEqualTo(parcel("old"));
    }

    @Test
    void refusesWhatItCannotStore() {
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
  }
}
