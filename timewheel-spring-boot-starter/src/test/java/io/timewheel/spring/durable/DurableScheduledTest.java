package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.timewheel.ManualTime;
import io.timewheel.spring.Apps;
import io.timewheel.spring.durable.DurableTimer.State;
import io.timewheel.spring.test.EnableManualTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Import;

/** Methods that run on a cron schedule, once for all instances. */
class DurableScheduledTest extends OnDatabases {
  private static final Instant START = Instant.parse("2027-03-01T00:00:00Z");

  static class Nightly {
    final List<Instant> runs = new CopyOnWriteArrayList<>();
    final Semaphore mayEnd = new Semaphore(Integer.MAX_VALUE);

    @DurableScheduled(name = "${job:nightly}", cron = "${cron:0 0 3 * * *}", zone = "${zone:}")
    void run(DurableAttempt attempt) throws InterruptedException {
      runs.add(attempt.dueAt());
      mayEnd.acquire();
    }
  }

  @EnableManualTime(start = "2027-03-01T00:00:00Z", zone = "Europe/Paris")
  static class Monday extends Nightly {}

  @Import(Nightly.class)
  @EnableManualTime(start = "2027-03-05T12:00:00Z")
  static class Friday {}

  private static DurableTimer schedule(App app) {
    return app.timers().find("nightly", DurableScheduled.KEY).orElseThrow();
  }

  @OnEveryDatabase
  void twoInstancesShareTheRunsWhichNeverOverlap(TestDatabase database) {
    List<App> apps =
        List.of(
            start(database, Nightly.class, "cron=@yearly"),
            start(database, Nightly.class, "cron=@yearly"));
    Supplier<List<Instant>> runs =
        () -> apps.stream().flatMap(app -> app.bean(Nightly.class).runs.stream()).toList();
    apps.forEach(app -> app.bean(Nightly.class).mayEnd.drainPermits());
    Instant first = schedule(apps.get(0)).dueAt();
    apps.forEach(app -> app.clock().stopAt(first));
    eventually().until(() -> runs.get().size() == 1);

    apps.forEach(app -> app.clock().stopAt(first.plus(Duration.ofDays(800))));
    apps.forEach(app -> app.tap().awaitMore("(select name", 2));
    apps.forEach(app -> app.bean(Nightly.class).mayEnd.release(9));
    eventually().until(() -> schedule(apps.get(0)).state() == State.WAITING);
    Instant next = schedule(apps.get(0)).dueAt();
    assertThat(next).isAfter(first.plus(Duration.ofDays(800)));

    apps.forEach(app -> app.clock().stopAt(next));
    eventually().until(() -> schedule(apps.get(0)).dueAt().isAfter(next));
    assertThat(runs.get()).containsExactlyInAnyOrder(first, next);
  }

  @OnEveryDatabase
  void aDeployChangesTheScheduleAndKeepsARunThatWasMissed(TestDatabase database) {
    try (App app = start(database, Monday.class)) {
      assertThat(schedule(app).dueAt()).isEqualTo("2027-03-01T02:00:00Z");
    }
    try (App app = start(database, Monday.class, "cron=0 0 9 * * *", "zone=America/New_York")) {
      assertThat(schedule(app).dueAt()).isEqualTo("2027-03-01T14:00:00Z");
    }
    App app = start(database, Friday.class);
    app.bean(ManualTime.class).advance(Duration.ofDays(1));
    assertThat(app.bean(Nightly.class).runs)
        .map(Instant::toString)
        .containsExactly("2027-03-01T14:00:00Z", "2027-03-06T03:00:00Z");
  }

  @EnableManualTime(start = "2027-03-05T12:00:00Z")
  static class NameReused {
    @DurableHandler("nightly")
    void handle(String key) {
      throw new AssertionError("called for " + key);
    }
  }

  @OnEveryDatabase
  void aMethodThatIsRemovedOrSwitchedOffIsNotOverdue(TestDatabase database) {
    start(database, Monday.class).close();
    try (App app = start(database, Friday.class, "cron=-")) {
      app.bean(ManualTime.class).advance(Duration.ofDays(1));
      assertThat(app.bean(Nightly.class).runs).isEmpty();
      assertThat(app.timers().countsByName()).isEmpty();
    }
    try (App app = start(database, Friday.class, "job=renamed")) {
      app.bean(ManualTime.class).advance(Duration.ofDays(1));
      assertThat(app.bean(Nightly.class).runs).hasSize(1);
      assertThat(app.timers().countsByName())
          .containsOnly(Map.entry("renamed", new DurableTimers.Counts(1, 0, 0)));
    }
    App app = start(database, NameReused.class);
    app.bean(ManualTime.class).advance(Duration.ofDays(1));
    assertThat(schedule(app).lastError()).contains("now belongs to a @DurableHandler");
    assertThat(schedule(app).state()).isEqualTo(State.WAITING);
    assertThat(app.timers().cancel("nightly", DurableScheduled.KEY)).isTrue();
  }

  @OnEveryDatabase
  void theInstanceThatStartedLastDecidesUnlessItRunsNoHandlers(TestDatabase database) {
    App app = start(database, Monday.class);
    start(database, Monday.class, "cron=0 0 9 * * *", "timewheel.durable.run-handlers=false")
        .close();
    assertThat(schedule(app).dueAt()).isEqualTo("2027-03-01T02:00:00Z");
    start(database, Monday.class, "cron=0 0 4 * * *").close();
    app.bean(ManualTime.class).advance(Duration.ofDays(3));
    assertThat(app.bean(Nightly.class).runs)
        .map(Instant::toString)
        .containsExactly("2027-03-01T03:00:00Z", "2027-03-02T03:00:00Z", "2027-03-03T03:00:00Z");
  }

  @OnEveryDatabase
  void itCanBeRunNowButNotUnderAnotherKey(TestDatabase database) {
    App app = start(database, Monday.class);
    app.timers().schedule("nightly", DurableScheduled.KEY, Duration.ZERO);
    app.timers().schedule("nightly", "stray", Duration.ZERO);
    app.bean(ManualTime.class).advance(Duration.ofHours(2));
    assertThat(app.bean(Nightly.class).runs).containsExactly(START, START.plusSeconds(7_200));
    assertThat(app.timers().parked("nightly", 9)).containsExactly("stray");
  }

  static class Unnamed {
    @DurableScheduled(cron = "@yearly")
    void run() {}

    @DurableScheduled(cron = "@yearly")
    void withAMuchLongerName() {}
  }

  @Test
  void theDefaultNameIsAsMuchOfTheMethodsAsFits() {
    assertThat(start(TestDatabase.H2, Unnamed.class).timers().countsByName())
        .containsOnlyKeys(
            "io.timewheel.spring.durable.DurableScheduledTest.Unnamed.run",
            "spring.durable.DurableScheduledTest.Unnamed.withAMuchLongerName");
  }

  static class TakesAKey {
    @DurableScheduled(cron = "@daily")
    void run(String key) {}
  }

  @Test
  void mistakesStopStartUp() {
    Map.of(
            "cron=0 3 * * *",
            "0 3 * * *",
            "cron=0 0 0 31 4 *",
            "never comes due",
            "zone=Mars/Olympus",
            "Mars/Olympus",
            "job=a:b",
            "'a:b'")
        .forEach(
            (setting, message) ->
                assertThatThrownBy(() -> start(TestDatabase.H2, Nightly.class, setting))
                    .hasMessageContainingAll("Nightly.run", message));
    assertThatThrownBy(() -> start(TestDatabase.H2, TakesAKey.class))
        .hasMessageContaining("take nothing or a DurableAttempt");
    assertThatThrownBy(() -> Apps.start(Nightly.class))
        .hasMessageContainingAll("@DurableScheduled(name = \"nightly\")", "Add a DataSource");
  }
}
