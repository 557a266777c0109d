package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.spring.durable.internal.model.Timing;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Primary;

/** One name cannot hurt another. */
class NamesTest extends OnDatabases {
  static class Healthy {
    final List<String> keys = new CopyOnWriteArrayList<>();

    @DurableHandler("healthy")
    void handle(String key) {
      keys.add(key);
    }
  }

  @Import({Gate.class, Healthy.class})
  static class Both {}

  static class Failing {
    final Semaphore mayFail = new Semaphore(0);

    @DurableHandler("job")
    void fail(String key) throws InterruptedException {
      mayFail.acquire();
      throw new IllegalStateException("on purpose");
    }
  }

  @Import({Failing.class, Healthy.class})
  static class FailingAndHealthy {}

  private static void schedule(App app, String name, int count, Instant dueAt) {
    app.timers()
        .scheduleAll(
            name, IntStream.range(0, count).mapToObj(i -> NewTimer.of("k" + i, dueAt)).toList());
  }

  @OnEveryDatabase
  void twoServicesShareATable(TestDatabase database) {
    App first = start(database, Gate.class);
    App second = start(database, Healthy.class);
    first.bean(Gate.class).open();
    schedule(first, "healthy", 100, Instant.EPOCH);
    schedule(second, "job", 100, Instant.EPOCH);
    first.awaitCounts(0, 0, 0);
    assertThat(first.bean(Gate.class).started).hasSize(100).doesNotHaveDuplicates();
    assertThat(second.bean(Healthy.class).keys).hasSize(100).doesNotHaveDuplicates();
  }

  @OnEveryDatabase
  void timersThatNobodyHandlesAreOverdueAndNeverWritten(TestDatabase database) {
    App app = start(database, Healthy.class);
    schedule(start(database, NoHandlers.class), "orphan", 1_500, Instant.EPOCH);
    app.tap().awaitMore("(select name", 3);
    assertThat(app.tap().count("update") + app.tap().count("select timer_key, status")).isZero();
    schedule(app, "healthy", 1, Instant.now());
    app.awaitCounts(1_500, 1_500, 0);
    assertThat(app.bean(Healthy.class).keys).hasSize(1);
  }

  @OnEveryDatabase
  @ExtendWith(OutputCaptureExtension.class)
  void hungHandlersLeaveAThreadForOthersAndAreNamed(TestDatabase database, CapturedOutput log) {
    App app = start(database, Both.class);
    schedule(app, "job", 20, Instant.EPOCH);
    eventually().until(() -> app.bean(Gate.class).started.size() >= 7);
    schedule(app, "healthy", 20, Instant.now());
    app.awaitCounts(20, 13, 0);
    assertThat(app.bean(Healthy.class).keys).hasSize(20);
    eventually()
        .untilAsserted(
            () ->
                assertThat(log.getAll())
                    .containsPattern("WARN.*'job' with key 'k\\d+' has been running for"));
  }

  @OnEveryDatabase
  void aBacklogOfFailuresDoesNotGoFirst(TestDatabase database) {
    App app = start(database, FailingAndHealthy.class);
    schedule(app, "job", 2_000, Instant.EPOCH);
    Semaphore mayFail = app.bean(Failing.class).mayFail;
    for (int round = 1; round <= 3; round++) {
      mayFail.release(3);
      schedule(app, "healthy", 1, Instant.now());
      int delivered = round;
      eventually().until(() -> app.bean(Healthy.class).keys.size() == delivered);
    }
    assertThat(app.timers().counts().overdue()).isGreaterThan(1_900);
  }

  @OnEveryDatabase
  void aSuspectThatHangsHoldsUpOthersOnlyForAWhile(TestDatabase database) {
    App app = start(database, Both.class);
    app.transaction()
        .executeWithoutResult(
            status -> {
              app.timers().schedule("job", "hung", Instant.EPOCH);
              app.jdbc().update("update timewheel_timers set status = 'suspect', crashes = 2");
            });
    app.bean(Gate.class).awaitStarted("hung");
    app.transaction()
        .executeWithoutResult(
            status -> {
              app.timers().schedule("healthy", "neighbour", Instant.EPOCH);
              app.jdbc()
                  .update(
                      "update timewheel_timers set status = 'suspect', crashes = 2 where timer_key = 'neighbour' and name = 'healthy'");
            });
    app.timers().schedule("job", "fresh", Instant.EPOCH);
    app.bean(Gate.class).awaitStarted("hung", "fresh");
    eventually().until(() -> app.bean(Healthy.class).keys.contains("neighbour"));
  }

  static class Patient extends Scripted {
    @Bean
    @Primary
    static Timing patience(TestClock clock) {
      return new Timing(
          clock.withZone(ZoneOffset.UTC),
          () -> 0,
          Duration.ofSeconds(1),
          Duration.ofMillis(100),
          Duration.ofHours(1));
    }
  }

  @OnEveryDatabase
  void aSuspectRunsWithNoOtherTimerOfItsName(TestDatabase database) {
    App front = start(database, NoHandlers.class);
    App app = start(database, Patient.class);
    List<Integer> claimedWithASuspect = new CopyOnWriteArrayList<>();
    app.bean(Scripted.class).then =
        (key, attempt) -> {
          if (key.endsWith("7")) {
            app.tap().awaitMore("(select name", 1);
            claimedWithASuspect.add(
                app.timers().list("job", DurableTimer.State.RUNNING, null, 99).size());
          }
        };
    front
        .transaction()
        .executeWithoutResult(
            status -> {
              front.timers().scheduleAll("job", BatchesTest.due(20));
              front
                  .jdbc()
                  .update(
                      "update timewheel_timers set status = 'suspect', crashes = 3 where timer_key in ('7', '17')");
            });
    app.awaitCounts(0, 0, 0);
    assertThat(claimedWithASuspect).containsExactly(1, 1);
  }
}
