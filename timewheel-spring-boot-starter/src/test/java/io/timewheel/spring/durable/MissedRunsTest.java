package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.timewheel.ManualTime;
import io.timewheel.spring.test.EnableManualTime;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Value;

/** What becomes of the runs that came due during a pause, or while every instance was down. */
class MissedRunsTest extends OnDatabases {
  @EnableManualTime(start = "2027-03-01T03:30:00Z")
  static class HoursLater extends Scripted {}

  static class AtAGivenTime extends Scripted {
    AtAGivenTime(TestClock clock, @Value("${time}") String time) {
      clock.stopAt(Instant.parse(time));
    }
  }

  private static final Map<String, List<Long>> HOURS_BY_POLICY =
      Map.of("once", List.of(1L, 4L), "skip", List.of(4L), "all", List.of(1L, 2L, 3L, 4L));

  private static String policy(String missedRuns) {
    return "timewheel.durable.handlers.job.missed-runs=" + missedRuns;
  }

  private static void scheduleHourly(App app) {
    app.timers().scheduleRecurring("job", "cron", "@hourly", ZoneOffset.UTC);
    app.timers().scheduleRecurring("job", "rate", Duration.ofHours(1));
    app.timers().schedule("job", "one-off", Duration.ofHours(1));
  }

  private static List<Long> dueHours(App app, String key) {
    return app.bean(Scripted.class).calls.stream()
        .filter(call -> call.key().equals(key))
        .map(call -> Duration.between(Scripted.START, call.attempt().dueAt()).toHours())
        .toList();
  }

  private static void checkAndEmpty(App app, String policy) {
    app.bean(ManualTime.class).advance(Duration.ofHours(1));
    assertThat(dueHours(app, "cron")).as(policy).isEqualTo(HOURS_BY_POLICY.get(policy));
    assertThat(dueHours(app, "rate")).as(policy).isEqualTo(HOURS_BY_POLICY.get(policy));
    assertThat(dueHours(app, "one-off")).as(policy).containsExactly(1L);
    app.jdbc().update("delete from timewheel_timers");
    app.jdbc().update("delete from timewheel_names");
  }

  @OnEveryDatabase
  void afterEveryInstanceWasDown(TestDatabase database) {
    for (String policy : HOURS_BY_POLICY.keySet()) {
      try (App app = start(database, Scripted.OnManualTime.class, policy(policy))) {
        scheduleHourly(app);
      }
      try (App app = start(database, HoursLater.class, policy(policy))) {
        checkAndEmpty(app, policy);
      }
    }
  }

  @OnEveryDatabase
  void afterAPause(TestDatabase database) {
    for (String policy : HOURS_BY_POLICY.keySet()) {
      try (App app = start(database, Scripted.OnManualTime.class, policy(policy))) {
        scheduleHourly(app);
        app.timers().pause("job");
        app.bean(ManualTime.class).advance(Duration.ofMinutes(210));
        app.timers().resume("job");
        checkAndEmpty(app, policy);
      }
    }
  }

  @OnEveryDatabaseAtOnce
  void anInstanceThatJoinsABusyOneSkipsNothing(TestDatabase database) {
    App busy = start(database, Gate.class, policy("skip"), "timewheel.durable.threads=1");
    busy.timers().schedule("job", "long", Instant.EPOCH);
    busy.bean(Gate.class).awaitStarted("long");
    busy.timers().scheduleRecurring("job", "waiting", Duration.ofHours(1));
    Instant dueAt = busy.timers().find("job", "waiting").orElseThrow().dueAt();
    busy.clock().stopAt(dueAt.plusSeconds(600));
    busy.tap().awaitMore("update timewheel_names", 3);

    App joining =
        start(database, AtAGivenTime.class, policy("skip"), "time=" + busy.clock().instant());
    eventually().until(() -> joining.bean(Scripted.class).calls.size() == 1);
    assertThat(joining.bean(Scripted.class).calls.get(0).attempt().dueAt()).isEqualTo(dueAt);
  }

  @OnEveryDatabase
  void aRunThatAShutdownCutOffWasNotMissed(TestDatabase database) {
    App app = start(database, AtAGivenTime.class, policy("skip"), "time=2027-03-01T02:59:00Z");
    Scripted cutOff = app.bean(Scripted.class);
    cutOff.then = (key, attempt) -> new CountDownLatch(1).await();
    app.timers().scheduleRecurring("job", "key", "0 0 3 * * *", ZoneOffset.UTC);
    app.clock().stopAt(Instant.parse("2027-03-01T03:00:00Z"));
    eventually().until(() -> cutOff.calls.size() == 1);
    app.close();
    App next = start(database, AtAGivenTime.class, policy("skip"), "time=2027-03-01T03:05:00Z");
    eventually().until(() -> next.bean(Scripted.class).calls.size() == 1);
  }

  @Test
  void nothingIsMadeUpFromATimeThatWasSet() {
    App app = start(TestDatabase.H2, Scripted.OnManualTime.class, policy("all"));
    app.timers().scheduleRecurring("job", "key", "@hourly", ZoneOffset.UTC);
    app.timers().schedule("job", "key", Instant.EPOCH);
    app.bean(ManualTime.class).advance(Duration.ofHours(1));
    assertThat(app.bean(Scripted.class).seconds()).containsExactly(0L, 3_600L);
  }

  @Test
  void anUnknownPolicyIsNamed() {
    assertThatThrownBy(() -> start(TestDatabase.H2, Scripted.class, policy("twice")))
        .hasStackTraceContaining("twice")
        .hasStackTraceContaining("once, skip or all");
  }
}
