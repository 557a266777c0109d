package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.ManualTime;
import io.timewheel.spring.durable.DurableTimer.State;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** What happens after a handler throws, and what can be learnt of it. */
class FailuresTest extends OnManualTime {
  private static final String ONE_ATTEMPT = "timewheel.durable.max-attempts=1";

  @OnEveryDatabase
  @ExtendWith(OutputCaptureExtension.class)
  void aNamesPolicySetsTheRetriesAndParkingIsAnnounced(TestDatabase database, CapturedOutput log) {
    open(
        database,
        "timewheel.durable.handlers.job.max-attempts=3",
        "timewheel.durable.handlers.job.retry-delay=10s");
    job.alwaysThrow(new IllegalStateException("no stock"));
    timers.schedule("job", "order-7", Duration.ofSeconds(5), "secret");
    time.advance(Duration.ofSeconds(5));
    String error = "java.lang.IllegalStateException: no stock";
    assertThat(stored("order-7"))
        .isEqualTo(
            new DurableTimer(
                "job", "order-7", START.plusSeconds(15), State.WAITING, 1, error, false));
    assertThat(job.parked).isEmpty();

    time.advance(Duration.ofDays(1));
    assertThat(job.seconds()).containsExactly(5L, 15L, 35L);
    assertThat(job.calls)
        .extracting(Scripted.Call::attempt)
        .containsExactly(
            new DurableAttempt(1, 3, START.plusSeconds(5)),
            new DurableAttempt(2, 3, START.plusSeconds(5)),
            new DurableAttempt(3, 3, START.plusSeconds(5)));
    assertThat(job.calls)
        .extracting(call -> call.attempt().isLast())
        .containsExactly(false, false, true);
    assertThat(job.parked)
        .containsExactly(stored("order-7"))
        .containsExactly(
            new DurableTimer(
                "job", "order-7", START.plusSeconds(35), State.PARKED, 3, error, false));
    assertThat(log.getAll())
        .contains("'job' with key 'order-7' failed in attempt 1 of 3")
        .doesNotContain("secret");

    timers.schedule("job", "order-7", FAR);
    assertThat(stored("order-7"))
        .isEqualTo(new DurableTimer("job", "order-7", FAR, State.WAITING, 0, null, false));
  }

  @OnEveryDatabase
  void anyMessageIsStoredShortAndWithItsCause(TestDatabase database) {
    open(database, ONE_ATTEMPT);
    job.alwaysThrow(
        new IllegalStateException(
            "a\0b\n\ud800é" + "😀".repeat(50_000), new IOException("😀".repeat(9_000))));
    timers.schedule("job", "key", Duration.ZERO);
    time.advance(Duration.ZERO);
    assertThat(stored("key").lastError())
        .hasSize(1_000)
        .startsWith("java.lang.IllegalStateException: a b  é😀")
        .contains("; caused by java.io.IOException: 😀");

    var cycle = new IllegalStateException("outer");
    cycle.initCause(new IllegalStateException("inner", cycle));
    job.alwaysThrow(cycle);
    timers.retry("job", "key");
    time.advance(Duration.ZERO);
    assertThat(stored("key").lastError())
        .startsWith("java.lang.IllegalStateException: outer; caused by");
  }

  @Test
  void aDatabaseThatIsNotUnicodeStillStoresTheFailure() {
    String name = "latin_" + UUID.randomUUID().toString().replace('-', '_');
    direct(TestDatabase.POSTGRESQL)
        .execute("create database " + name + " encoding 'LATIN1' template template0");
    open(
        TestDatabase.POSTGRESQL,
        ONE_ATTEMPT,
        "spring.datasource.url="
            + System.getenv(Databases.POSTGRES).replace("/postgres?", "/" + name + "?"));
    job.alwaysThrow(new IllegalStateException("a😀b"));
    timers.schedule("job", "key", Duration.ZERO);
    time.advance(Duration.ZERO);
    assertThat(stored("key").lastError()).endsWith("a?b");
  }

  static class Numeric extends Scripted.OnManualTime {
    @DurableHandler("number")
    void count(String key, int number) {}
  }

  @OnEveryDatabase
  @ExtendWith(OutputCaptureExtension.class)
  void anUnreadablePayloadIsNotQuoted(TestDatabase database, CapturedOutput log) {
    App numeric = start(database, Numeric.class, ONE_ATTEMPT);
    numeric.timers().schedule("number", "key", Duration.ZERO, "secret");
    numeric.bean(ManualTime.class).advance(Duration.ZERO);
    assertThat(
            List.of(numeric.timers().find("number", "key").orElseThrow().lastError(), log.getAll()))
        .allSatisfy(
            text ->
                assertThat(text)
                    .contains("cannot be read as int", "InvalidFormatException")
                    .doesNotContain("secret"));
  }

  @OnEveryDatabase
  void aHandlerChoosesItsRetriesAndThenParks(TestDatabase database) {
    open(database);
    job.then =
        (key, attempt) -> {
          throw switch (attempt.number()) {
            case 1 -> new RetryTimerException("busy", Duration.ofHours(1));
            case 2 -> new RetryTimerException("closed", START.plusSeconds(86_400));
            default -> new ParkTimerException("no such account");
          };
        };
    timers.schedule("job", "key", Duration.ZERO);
    time.advance(Duration.ofDays(9));
    assertThat(job.seconds()).containsExactly(0L, 3_600L, 86_400L);
    assertThat(job.parked)
        .singleElement()
        .extracting(DurableTimer::lastError)
        .asString()
        .endsWith("ParkTimerException: no such account");

    job.alwaysThrow(new RetryTimerException("never", Instant.MAX));
    timers.retry("job", "key");
    time.advance(Duration.ZERO);
    assertThat(stored("key").dueAt()).isEqualTo(FAR);
  }

  @OnEveryDatabase
  void askingForRetriesUsesUpTheAttempts(TestDatabase database) {
    open(database);
    job.alwaysThrow(new RetryTimerException("again", Instant.MIN));
    timers.schedule("job", "key", Duration.ZERO);
    time.advance(Duration.ZERO);
    assertThat(job.calls).hasSize(15);
    assertThat(stored("key").state()).isEqualTo(State.PARKED);
  }

  @OnEveryDatabase
  void aCancelOrAMoveDuringTheRunWins(TestDatabase database) {
    open(database);
    job.then =
        (key, attempt) -> {
          if (key.startsWith("cancel")) {
            timers.cancel("job", key);
          } else {
            timers.schedule("job", key, FAR);
          }
          throw key.endsWith("retry")
              ? new RetryTimerException("later", Duration.ofSeconds(1))
              : new ParkTimerException("no");
        };
    Stream.of("cancel retry", "cancel park", "move retry", "move park")
        .forEach(key -> timers.schedule("job", key, Duration.ZERO));
    time.advance(Duration.ofDays(1));
    assertThat(job.calls).hasSize(4);
    assertThat(job.parked).isEmpty();
    assertThat(timers.counts()).isEqualTo(new DurableTimers.Counts(2, 0, 0));
    assertThat(stored("move park").dueAt()).isEqualTo(FAR);
    assertThat(stored("move retry").dueAt()).isEqualTo(FAR);
  }
}
