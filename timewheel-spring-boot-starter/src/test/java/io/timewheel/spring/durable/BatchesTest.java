package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.spring.durable.DurableTimer.State;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.util.Assert;

/** Timers of a quick handler are claimed in batches, and the promise stays whole. */
class BatchesTest extends OnDatabases {
  private static final String ONE_THREAD = "timewheel.durable.threads=1";

  /** Overdue timers whose keys are their places in the order. */
  static List<NewTimer> due(int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> NewTimer.of(Integer.toString(i), Instant.ofEpochSecond(i)))
        .toList();
  }

  private static int claimed(App app) {
    return app.jdbc()
        .queryForObject(
            "select count(*) from timewheel_timers where claimed_by is not null", Integer.class);
  }

  @OnEveryDatabase
  void twoInstancesDeliverABacklogOnceWithItsFailuresRetried(TestDatabase database) {
    String quickRetry = "timewheel.durable.retry-delay=1ms";
    List<App> apps =
        List.of(
            start(database, Scripted.class, quickRetry),
            start(database, Scripted.class, quickRetry));
    for (App app : apps) {
      app.bean(Scripted.class).then =
          (key, attempt) -> {
            Assert.state(
                !Thread.currentThread().isInterrupted(), "the handler before left its interrupt");
            if (key.endsWith("000") && attempt.number() == 1) {
              Thread.currentThread().interrupt();
              throw new IllegalStateException("on purpose");
            }
          };
    }
    apps.get(0).timers().scheduleAll("job", due(4_000));
    apps.get(0).awaitCounts(0, 0, 0);
    assertThat(
            apps.stream()
                .flatMap(app -> app.bean(Scripted.class).calls.stream())
                .map(call -> call.key() + "/" + call.attempt().number())
                .toList())
        .hasSize(4_003)
        .doesNotHaveDuplicates()
        .contains("1000/2", "2000/2", "3000/2");
  }

  /**
   * Holds the first run that has others claimed behind it, and returns its key and their number.
   */
  private static Map.Entry<String, Integer> holdARunOfABatch(App app, CountDownLatch release) {
    var held = new CompletableFuture<Map.Entry<String, Integer>>();
    app.bean(Scripted.class).then =
        (key, attempt) -> {
          if (!held.isDone() && Integer.parseInt(key) % 50 == 49) {
            int behind =
                (int)
                    app.timers().list("job", State.RUNNING, null, 9_999).stream()
                        .filter(timer -> timer.dueAt().isAfter(attempt.dueAt()))
                        .count();
            if (behind > 0 && held.complete(Map.entry(key, behind))) {
              release.await();
            }
          }
        };
    app.timers().scheduleAll("job", due(1_500));
    return held.orTimeout(40, SECONDS).join();
  }

  @OnEveryDatabase
  void aRunThatTurnsSlowKeepsNoWorkFromAnotherInstance(TestDatabase database) {
    App slow = start(database, Scripted.class, ONE_THREAD);
    var release = new CountDownLatch(1);
    var held = holdARunOfABatch(slow, release);
    assertThat(held.getValue()).isLessThan(512);

    App other = start(database, Scripted.class);
    other.awaitCounts(1, 0, 0);
    assertThat(other.timers().find("job", held.getKey())).isPresent();
    release.countDown();
    other.awaitCounts(0, 0, 0);
    assertThat(
            Stream.of(slow, other).flatMap(app -> app.bean(Scripted.class).calls.stream()).toList())
        .allMatch(call -> call.attempt().number() == 1)
        .extracting(Scripted.Call::key)
        .hasSize(1_500)
        .doesNotHaveDuplicates();
  }

  @OnEveryDatabase
  void aShutdownGivesBackWhatItHadNotStarted(TestDatabase database) {
    App app = start(database, Scripted.class, ONE_THREAD);
    var held = holdARunOfABatch(app, new CountDownLatch(1));
    app.context().stop();
    assertThat(claimed(app)).isZero();
    long left = 1_500 - Long.parseLong(held.getKey());
    assertThat(app.timers().counts()).isEqualTo(new DurableTimers.Counts(left, left, 0));
  }

  @OnEveryDatabase
  void aTimerThatThisInstanceCancelsOrMovesInItsBatchDoesNotStart(TestDatabase database) {
    App app = start(database, Scripted.class, ONE_THREAD);
    app.bean(Scripted.class).then =
        (key, attempt) -> {
          int place = Integer.parseInt(key);
          if (place % 50 == 10) {
            app.timers().cancel("job", Integer.toString(place + 1));
            app.timers().schedule("job", Integer.toString(place + 2), FAR);
          }
        };
    app.timers().scheduleAll("job", due(500));
    app.awaitCounts(10, 0, 0);
    assertThat(app.bean(Scripted.class).calls)
        .hasSize(480)
        .noneMatch(call -> Set.of(11, 12).contains(Integer.parseInt(call.key()) % 50));
  }

  @Test
  void aSlowCommitDoesNotMakeABatchLate() {
    App app = start(TestDatabase.H2, Scripted.class, ONE_THREAD);
    app.tap()
        .listen(
            statement -> {
              if (statement.equals("committed")) {
                MILLISECONDS.sleep(120);
              }
            });
    app.timers().scheduleAll("job", due(200));
    app.awaitCounts(0, 0, 0);
    assertThat(app.tap().count("update timewheel_timers set status = 'running'")).isLessThan(50);
  }

  @OnEveryDatabase
  void aSlowHandlerIsGivenOneTimerAtATime(TestDatabase database) {
    App app = start(database, Scripted.class, ONE_THREAD);
    List<Integer> claims = new CopyOnWriteArrayList<>();
    app.bean(Scripted.class).then =
        (key, attempt) -> {
          claims.add(claimed(app));
          MILLISECONDS.sleep(25);
        };
    app.timers().scheduleAll("job", due(8));
    app.awaitCounts(0, 0, 0);
    assertThat(claims).hasSize(8).containsOnly(1);
  }
}
