package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Import;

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
    app.transaction()
        .executeWithoutResult(
            status ->
                IntStream.range(0, count)
                    .forEach(i -> app.timers().schedule(name, "k" + i, dueAt, null)));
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
}
