package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.springframework.transaction.annotation.Isolation;

/** Cancel returns true only for a timer that never runs, and false only for one that does. */
class CancelInABatchTest extends OnDatabases {
  private static final int TIMERS = 1_500;

  /** Holds a run that has others claimed behind it, and returns the answers to cancelling those. */
  private Map<String, Boolean> cancelBehindASlowRun(
      App app, App canceller, CountDownLatch release) {
    var answers = new CompletableFuture<Map<String, Boolean>>();
    app.bean(Scripted.class).then =
        (key, attempt) -> {
          if (answers.isDone() || Integer.parseInt(key) % 50 != 49) {
            return;
          }

          Map<String, Boolean> cancelled = new HashMap<>();
          canceller
              .transaction(Isolation.READ_COMMITTED)
              .executeWithoutResult(
                  status -> {
                    List<String> behind =
                        canceller
                            .timers()
                            .list("job", DurableTimer.State.RUNNING, null, TIMERS)
                            .stream()
                            .filter(timer -> timer.dueAt().isAfter(attempt.dueAt()))
                            .map(DurableTimer::key)
                            .limit(5)
                            .toList();
                    behind.forEach(
                        other -> cancelled.put(other, canceller.timers().cancel("job", other)));
                  });
          if (!cancelled.isEmpty() && answers.complete(cancelled)) {
            release.await();
          }
        };
    app.timers().scheduleAll("job", BatchesTest.due(TIMERS));
    return answers.orTimeout(40, SECONDS).join();
  }

  private static void assertAnswersWereTrue(Map<String, Boolean> answers, Scripted... handlers) {
    List<String> ran =
        Stream.of(handlers)
            .flatMap(handler -> handler.calls.stream())
            .map(Scripted.Call::key)
            .toList();
    answers.forEach(
        (key, removed) ->
            assertThat(Collections.frequency(ran, key)).as(key).isEqualTo(removed ? 0 : 1));
  }

  @OnEveryDatabase
  void onAnotherInstanceEvenIfTheBatchIsGivenBack(TestDatabase database) {
    App app = start(database, Scripted.class, "timewheel.durable.threads=1");
    var answers =
        cancelBehindASlowRun(app, start(database, NoHandlers.class), new CountDownLatch(1));
    Scripted first = app.bean(Scripted.class);
    app.close();
    App heir = start(database, Scripted.class);
    heir.awaitCounts(0, 0, 0);
    assertAnswersWereTrue(answers, first, heir.bean(Scripted.class));
  }

  @OnEveryDatabase
  void onTheSameInstanceItIsInTime(TestDatabase database) {
    App app = start(database, Scripted.class, "timewheel.durable.threads=1");
    var release = new CountDownLatch(1);
    var answers = cancelBehindASlowRun(app, app, release);
    release.countDown();
    assertThat(answers).doesNotContainValue(false);
    app.awaitCounts(0, 0, 0);
    assertAnswersWereTrue(answers, app.bean(Scripted.class));
  }

  @OnEveryDatabase
  void oneThatIsRolledBackLosesNothing(TestDatabase database) {
    App app = start(database, Scripted.class, "timewheel.durable.threads=1");
    app.bean(Scripted.class).then =
        (key, attempt) -> {
          if (Integer.parseInt(key) % 50 == 10) {
            app.transaction()
                .executeWithoutResult(
                    status -> {
                      app.timers().cancel("job", Integer.toString(Integer.parseInt(key) + 1));
                      status.setRollbackOnly();
                    });
          }
        };
    app.timers().scheduleAll("job", BatchesTest.due(500));
    app.awaitCounts(0, 0, 0);
    assertThat(app.bean(Scripted.class).calls)
        .map(Scripted.Call::key)
        .hasSize(500)
        .doesNotHaveDuplicates();
  }
}
