package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.util.Assert;

/** Pausing a name, running a timer now, and jobs that nobody declares. */
class ClusterControlTest extends OnManualTime {
  @OnEveryDatabase
  void aPauseHoldsOnEveryInstanceAndAcrossARestart(TestDatabase database) {
    App first = start(database, Gate.class);
    first.timers().schedule("job", "running", Instant.EPOCH);
    first.bean(Gate.class).awaitStarted("running");
    DurableTimers operator = start(database, NoHandlers.class).timers();
    operator.pause("job");
    operator.pause("job");
    first.timers().schedule("job", "held", Instant.EPOCH);
    first.bean(Gate.class).open();
    first.awaitCounts(1, 1, 0);
    first.close();

    App second = start(database, Gate.class);
    second.tap().awaitMore("(select name", 3);
    assertThat(second.timers().isPaused("job")).isTrue();
    assertThat(second.timers().isPaused("other")).isFalse();
    assertThat(operator.find("job", "held").orElseThrow().state())
        .isEqualTo(DurableTimer.State.WAITING);
    operator.resume("job");
    second.bean(Gate.class).awaitStarted("held");
    assertThat(operator.isPaused("job")).isFalse();
  }

  @OnEveryDatabase
  void aPauseIsPartOfTheCallersTransaction(TestDatabase database) {
    open(database);
    app.transaction()
        .executeWithoutResult(
            status -> {
              timers.pause("job");
              assertThat(timers.isPaused("job")).isTrue();
              status.setRollbackOnly();
            });
    assertThat(timers.isPaused("job")).isFalse();
  }

  @OnEveryDatabase
  void runNowAddsARunAndKeepsTheSchedule(TestDatabase database) {
    open(database);
    timers.scheduleRecurring("job", "key", Duration.ofSeconds(100), "payload");
    time.advance(Duration.ofSeconds(30));
    job.then = (key, attempt) -> Assert.state(job.calls.size() > 1, "on purpose");
    assertThat(timers.runNow("job", "key")).isTrue();
    assertThat(stored("key").dueAt()).isEqualTo(START.plusSeconds(30));
    time.advance(Duration.ofSeconds(170));
    assertThat(job.seconds()).containsExactly(30L, 31L, 100L, 200L);
    assertThat(job.calls).allMatch(call -> call.payload().equals("payload"));
    assertThat(job.calls.get(1).attempt().dueAt()).isEqualTo(START.plusSeconds(30));
  }

  @OnEveryDatabase
  void itGoesThroughAPauseAndCreatesNoTimer(TestDatabase database) {
    open(database);
    timers.scheduleRecurring("job", "series", Duration.ofSeconds(10));
    timers.schedule("job", "one-off", FAR);
    timers.schedule("job", "held", Duration.ZERO);
    timers.pause("job");
    time.advance(Duration.ofSeconds(15));
    assertThat(Stream.of("series", "one-off", "missing").map(key -> timers.runNow("job", key)))
        .containsExactly(true, true, false);
    time.advance(Duration.ofSeconds(1));
    assertThat(job.calls).map(Scripted.Call::key).containsExactlyInAnyOrder("series", "one-off");
    assertThat(timers.list("job", DurableTimer.State.WAITING, null, 9))
        .map(timer -> timer.key() + " " + Duration.between(START, timer.dueAt()).toSeconds())
        .containsExactly("held 0", "series 10");
  }

  @OnEveryDatabase
  void duringARunOneMoreFollowsAndAParkedTimerIsRevived(TestDatabase database) {
    open(database);
    timers.scheduleRecurring("job", "series", Duration.ofSeconds(100));
    timers.schedule("job", "one-off", Duration.ofSeconds(150));
    Set<String> asked = new HashSet<>();
    job.then =
        (key, attempt) -> Assert.state(!asked.add(key) || timers.runNow("job", key), "no timer");
    time.advance(Duration.ofSeconds(200));
    assertThat(job.seconds()).containsExactly(100L, 100L, 150L, 150L, 200L);

    job.alwaysThrow(new ParkTimerException("on purpose"));
    time.advance(Duration.ofSeconds(150));
    job.then = (key, attempt) -> {};
    timers.runNow("job", "series");
    time.advance(Duration.ofSeconds(50));
    assertThat(job.seconds()).endsWith(300L, 350L, 400L);
  }

  @OnEveryDatabase
  void aPageThatEndsWithARequestedRunSkipsNothing(TestDatabase database) {
    open(database);
    timers.schedule("job", "overdue", Instant.EPOCH);
    timers.schedule("job", "requested", FAR);
    timers.runNow("job", "requested");
    DurableTimer first = timers.list("job", DurableTimer.State.WAITING, null, 1).get(0);
    assertThat(timers.list("job", DurableTimer.State.WAITING, first, 9))
        .map(DurableTimer::key)
        .containsExactly("overdue");
  }

  @OnEveryDatabase
  void findSaysSinceWhenAndWhereATimerRuns(TestDatabase database) {
    open(database, "timewheel.durable.handlers.job.history=all");
    List<DurableTimer> seen = new ArrayList<>();
    job.then = (key, attempt) -> seen.add(stored(key));
    timers.schedule("job", "key", Duration.ofSeconds(5));
    assertThat(stored("key").runningOn()).isNull();
    time.advance(Duration.ofSeconds(5));
    assertThat(seen.get(0).runningSince()).isEqualTo(START.plusSeconds(5));
    assertThat(seen.get(0).runningOn()).isEqualTo(timers.history("job", 1).get(0).instance());
  }

  @OnEveryDatabase
  @ExtendWith(OutputCaptureExtension.class)
  void aJobIsLoggedOnceNoLiveInstanceDeclaresIt(TestDatabase database, CapturedOutput log) {
    String warning = "No live instance declares the @DurableScheduled job 'before'";
    App old = start(database, DurableScheduledTest.Nightly.class, "job=before");
    App renamed = start(database, DurableScheduledTest.Nightly.class, "job=after");
    renamed.tap().awaitMore("update timewheel_names", 2);
    assertThat(log).doesNotContain(warning);
    old.close();
    renamed.clock().shift(Duration.ofSeconds(30));
    eventually().until(() -> log.toString().contains(warning));
    renamed.tap().awaitMore("update timewheel_names", 2);
    assertThat(log.toString()).containsOnlyOnce(warning).doesNotContain("job 'after'");
    assertThat(renamed.timers().cancel("before", DurableScheduled.KEY)).isTrue();
  }
}
