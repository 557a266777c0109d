package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import org.springframework.util.Assert;

/** Which runs are kept, what they say, and when they go. */
class HistoryTest extends OnManualTime {
  private static final String POLICY = "timewheel.durable.handlers.job.";

  private void failOnce() {
    job.then = (key, attempt) -> Assert.state(attempt.number() > 1, "on purpose");
  }

  @OnEveryDatabase
  void itKeepsRecurringRunsAndFailuresNewestFirstAcrossARestart(TestDatabase database) {
    open(database);
    job.then =
        (key, attempt) -> {
          time.stall(Duration.ofMillis(250));
          Assert.state(!key.equals("failing") || attempt.number() > 1, "on purpose");
        };
    timers.scheduleRecurring("job", "hourly", "@hourly", ZoneOffset.UTC);
    timers.schedule("job", "plain", Duration.ofMinutes(1));
    timers.schedule("job", "failing", Duration.ofMinutes(90));
    time.advance(Duration.ofHours(2));
    app.close();

    DurableTimers other = start(database, NoHandlers.class).timers();
    assertThat(other.history("job", 9))
        .map(DurableRun::key)
        .containsExactly("hourly", "failing", "hourly");
    assertThat(other.history("job", "hourly", 1))
        .map(DurableRun::dueAt)
        .containsExactly(START.plusSeconds(7_200));
    DurableRun failed = other.history("job", "failing", 9).get(0);
    Instant dueAt = START.plusSeconds(5_400);
    assertThat(failed)
        .isEqualTo(
            new DurableRun(
                "job",
                "failing",
                dueAt,
                dueAt,
                Duration.ofMillis(250),
                failed.instance(),
                1,
                DurableRun.Outcome.FAILED,
                "java.lang.IllegalStateException: on purpose"));
    assertThat(failed.instance()).matches(".+/[0-9a-f]{8}");
    assertThat(other.history("other", 9)).isEmpty();
  }

  @OnEveryDatabase
  void aPolicyCanAskForAllOrNone(TestDatabase database) {
    for (String policy : List.of("none", "all")) {
      open(database, POLICY + "history=" + policy);
      failOnce();
      timers.schedule("job", "key", Duration.ZERO);
      time.advance(Duration.ofMinutes(1));
      assertThat(timers.history("job", 9))
          .map(run -> run.attempt() + " " + run.outcome())
          .isEqualTo(policy.equals("none") ? List.of() : List.of("2 SUCCEEDED", "1 FAILED"));
      app.close();
    }
  }

  @OnEveryDatabase
  void oldRunsGoButNotTheLastOfARecurringTimer(TestDatabase database) {
    open(database, "timewheel.durable.history-retention=3d");
    failOnce();
    timers.scheduleRecurring("job", "rare", "0 0 0 2,3 3 *", ZoneOffset.UTC);
    timers.scheduleRecurring("job", "cancelled", "0 0 0 2 3 *", ZoneOffset.UTC);
    timers.schedule("job", "one-off", Duration.ofDays(1));
    time.advance(Duration.ofDays(3));
    timers.cancel("job", "cancelled");
    assertThat(timers.history("job", 99)).hasSize(7);
    time.advance(Duration.ofDays(30));
    assertThat(timers.history("job", 99))
        .map(run -> run.key() + " " + run.dueAt() + " " + run.outcome())
        .containsExactly("rare 2027-03-03T00:00:00Z SUCCEEDED");
  }

  @OnEveryDatabase
  void soDoThoseBeyondTheCountOfTheirName(TestDatabase database) {
    App real = start(database, Scripted.class, POLICY + "history=all");
    DurableTimers stored = real.timers();
    stored.scheduleRecurring("job", "rare", "@yearly", ZoneOffset.UTC);
    stored.runNow("job", "rare");
    eventually().until(() -> stored.history("job", 9).size() == 1);
    real.jdbc()
        .update(
            "insert into timewheel_runs (timer_key, name, due_at, started_at, duration_micros, instance, attempt, outcome)"
                + " with recursive n(i) as (select 1 union all select i + 1 from n where i < 110)"
                + " select 'filler', name, due_at, started_at, 0, instance, 1, outcome from n a, n b, timewheel_runs");
    stored.schedule("job", "newest", Instant.EPOCH);
    eventually()
        .until(
            () ->
                real.jdbc().queryForObject("select count(*) from timewheel_runs", Integer.class)
                    == 10_001);
    assertThat(stored.history("job", "rare", 9)).hasSize(1);
    assertThat(stored.history("job", 1)).map(DurableRun::key).containsExactly("newest");
  }

  @OnEveryDatabaseAtOnce
  void aTimeoutAShutdownAndACrashShowAsSuch(TestDatabase database) {
    try (App slow =
        start(database, Gate.class, POLICY + "timeout=50ms", POLICY + "max-attempts=1")) {
      slow.timers().schedule("job", "slow", Instant.EPOCH);
      slow.awaitCounts(0, 0, 1);
    }
    try (App stopping = start(database, Gate.class)) {
      stopping.timers().schedule("job", "key", Instant.EPOCH);
      stopping.bean(Gate.class).awaitStarted("key");
    }
    App crashing = start(database, Gate.class);
    crashing.bean(Gate.class).awaitStarted("key");
    DurableTimer running = crashing.timers().find("job", "key").orElseThrow();
    crashing.tap().cut();
    App heir = start(database, Scripted.class);
    heir.awaitCounts(0, 0, 1);

    List<DurableRun> runs = heir.timers().history("job", 9);
    assertThat(runs)
        .map(run -> run.key() + " " + run.outcome())
        .containsExactly("key INTERRUPTED", "key INTERRUPTED", "slow TIMED_OUT");
    assertThat(runs.get(0).instance())
        .isEqualTo(running.runningOn())
        .isNotEqualTo(runs.get(1).instance());
    assertThat(runs.get(0).started()).isEqualTo(running.runningSince());
  }
}
