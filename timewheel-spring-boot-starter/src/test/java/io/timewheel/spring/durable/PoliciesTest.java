package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.timewheel.ManualTime;
import io.timewheel.spring.durable.DurableTimer.State;
import io.timewheel.spring.test.EnableManualTime;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** The settings that need real threads, and how the settings of a name are spelt. */
class PoliciesTest extends OnDatabases {
  private static final String JOB = "timewheel.durable.handlers.job.";

  @OnEveryDatabase
  void concurrencyLimitsAName(TestDatabase database) {
    App app = start(database, Gate.class, JOB + "concurrency=2");
    app.timers().scheduleAll("job", BatchesTest.due(10));
    eventually().until(() -> app.bean(Gate.class).started.size() == 2);
    app.tap().awaitMore("(select name", 2);
    assertThat(app.timers().counts().overdue()).isEqualTo(8);
    app.bean(Gate.class).open();
    app.awaitCounts(0, 0, 0);
  }

  @OnEveryDatabase
  void aTimeoutInterruptsAndFailsTheAttemptEvenIfTheHandlerReturns(TestDatabase database) {
    App app =
        start(
            database,
            Scripted.class,
            JOB + "timeout=50ms",
            JOB + "max-attempts=2",
            JOB + "retry-delay=1ms",
            "timewheel.durable.threads=1");
    Scripted job = app.bean(Scripted.class);
    job.then =
        (key, attempt) -> {
          if (attempt.number() == 1) {
            new CountDownLatch(1).await();
          }
          while (!Thread.currentThread().isInterrupted()) {
            LockSupport.park();
          }
        };
    app.timers().schedule("job", "key", Duration.ZERO);
    eventually().until(() -> !job.parked.isEmpty());
    assertThat(job.calls).hasSize(2);
    assertThat(job.parked).containsExactly(app.timers().find("job", "key").orElseThrow());
    assertThat(job.parked.get(0).lastError())
        .isEqualTo(
            "java.util.concurrent.TimeoutException: The handler was interrupted at its timeout of 50 ms");
  }

  @OnEveryDatabase
  void aHandlerThatIgnoresItsTimeoutKeepsItsTimer(TestDatabase database) throws Exception {
    App app = start(database, Scripted.class, JOB + "timeout=10ms", JOB + "retry-delay=1ms");
    var interrupted = new CountDownLatch(1);
    var release = new Semaphore(0);
    app.bean(Scripted.class).then =
        (key, attempt) -> {
          try {
            new CountDownLatch(1).await();
          } finally {
            interrupted.countDown();
            release.acquireUninterruptibly();
          }
        };
    app.timers().schedule("job", "key", Duration.ZERO);
    interrupted.await();
    app.tap().awaitMore("(select name", 3);
    assertThat(app.timers().find("job", "key").orElseThrow().state()).isEqualTo(State.RUNNING);
    assertThat(app.bean(Scripted.class).calls).hasSize(1);
    release.release(1_000);
  }

  @OnEveryDatabase
  void timersThatFailTogetherComeBackApart(TestDatabase database) {
    App app = start(database, Scripted.class, JOB + "retry-delay=4h");
    app.clock().stopAt(Scripted.START);
    app.bean(Scripted.class).alwaysThrow(new IllegalStateException("on purpose"));
    app.timers().scheduleAll("job", BatchesTest.due(5));
    eventually()
        .untilAsserted(
            () ->
                assertThat(app.timers().list("job", State.WAITING, null, 9))
                    .hasSize(5)
                    .extracting(DurableTimer::dueAt)
                    .doesNotHaveDuplicates()
                    .allSatisfy(
                        at ->
                            assertThat(Duration.between(Scripted.START, at))
                                .isBetween(Duration.ofHours(4), Duration.ofHours(5))));
  }

  @OnEveryDatabase
  void anInstanceMaySetTimersAndRunNone(TestDatabase database) {
    App front = start(database, Gate.class, "timewheel.durable.run-handlers=false");
    front.timers().schedule("job", "key", Duration.ZERO);
    start(database, Gate.class).bean(Gate.class).awaitStarted("key");
    assertThat(front.bean(Gate.class).started).isEmpty();
    assertThat(front.tap().count("(select name") + front.tap().count("select claimed_by")).isZero();
  }

  @OnEveryDatabaseAtOnce
  void aShutdownWaitsAsLongAsItIsTold(TestDatabase database) {
    App app = start(database, Gate.class, "timewheel.durable.shutdown-wait=1h");
    app.timers().schedule("job", "key", Duration.ZERO);
    app.bean(Gate.class).awaitStarted("key");
    var stopped = CompletableFuture.runAsync(app.context()::stop, task -> new Thread(task).start());
    app.tap().awaitMore("update timewheel_instances", 4);
    assertThat(stopped).isNotDone();
    app.bean(Gate.class).open();
    stopped.join();
    assertThat(app.timers().counts().pending()).isZero();
  }

  @OnEveryDatabase
  void aHandlerThatReturnsOnTheShutdownsInterruptRunsAgain(TestDatabase database) {
    App app = start(database, Scripted.class, "timewheel.durable.shutdown-wait=0s");
    Scripted job = app.bean(Scripted.class);
    job.then =
        (key, attempt) -> {
          while (!Thread.currentThread().isInterrupted()) {
            LockSupport.park();
          }
        };
    app.timers().schedule("job", "key", Duration.ZERO);
    eventually().until(() -> job.calls.size() == 1);
    app.context().stop();
    assertThat(app.timers().find("job", "key").orElseThrow())
        .extracting(DurableTimer::state, DurableTimer::attempts)
        .containsExactly(State.WAITING, 0);
  }

  @EnableManualTime
  static class OddNames {
    final Map<String, Integer> maxAttempts = new HashMap<>();

    @Bean
    static org.springframework.beans.factory.config.BeanFactoryPostProcessor variables(
        ConfigurableEnvironment environment) {
      environment
          .getPropertySources()
          .addFirst(
              new SystemEnvironmentPropertySource(
                  "test-systemEnvironment",
                  Map.of("TIMEWHEEL_DURABLE_HANDLERS_ORDEREXPIRY_MAXATTEMPTS", "5")));
      return beans -> {};
    }

    @DurableHandler("shop.Billing.run")
    void dotted(String key, DurableAttempt attempt) {
      maxAttempts.put(key, attempt.maxAttempts());
    }

    @DurableHandler("in.brackets")
    void bracketed(String key, DurableAttempt attempt) {
      maxAttempts.put(key, attempt.maxAttempts());
    }

    @DurableHandler("Snake_case")
    void snake(String key, DurableAttempt attempt) {
      maxAttempts.put(key, attempt.maxAttempts());
    }

    @DurableHandler("order-expiry")
    void dashed(String key, DurableAttempt attempt) {
      maxAttempts.put(key, attempt.maxAttempts());
    }

    @DurableHandler("plain")
    void plain(String key, DurableAttempt attempt) {
      maxAttempts.put(key, attempt.maxAttempts());
    }
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void everyNameCanBeSpeltInAProperty(CapturedOutput log) {
    App app =
        start(
            TestDatabase.H2,
            OddNames.class,
            "timewheel.durable.handlers.shop.Billing.run.max-attempts=2",
            "timewheel.durable.handlers[in.brackets].max-attempts=3",
            "timewheel.durable.handlers.Snake_case.maxAttempts=4",
            "timewheel.durable.handlers.plain.timeout=1m",
            "timewheel.durable.handlers.misspelt.timeout=1m");
    Map<String, Integer> expected =
        Map.of(
            "shop.Billing.run",
            2,
            "in.brackets",
            3,
            "Snake_case",
            4,
            "order-expiry",
            5,
            "plain",
            15);
    expected.keySet().forEach(name -> app.timers().schedule(name, name, Duration.ZERO));
    app.bean(ManualTime.class).advance(Duration.ZERO);
    assertThat(app.bean(OddNames.class).maxAttempts).isEqualTo(expected);
    assertThat(log.getAll())
        .containsOnlyOnce(" is set, but")
        .contains("handlers.misspelt is set, but");
  }

  @ParameterizedTest
  @CsvSource({
    "handlers.job.concurrency, 0",
    "handlers.job.timeout, soon",
    "handlers.a.b.max-attempts, -1",
    "handlers.job.timout, 1m",
    "shutdown-wait, -1s",
    "run-handlers, perhaps"
  })
  void aBadSettingIsNamed(String property, String value) {
    assertThatThrownBy(
            () -> start(TestDatabase.H2, Gate.class, "timewheel.durable." + property + "=" + value))
        .hasStackTraceContaining("timewheel.durable." + property)
        .hasStackTraceContaining(value);
  }
}
