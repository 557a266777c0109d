package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.ManualTime;
import io.timewheel.spring.test.EnableManualTime;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import org.springframework.context.annotation.Import;

/** A recurring timer returns to its schedule once the clock is right. */
class WrongClockTest extends OnDatabases {
  private static final Duration YEARS = Duration.ofDays(4 * 365);

  @Import(DurableScheduledTest.Nightly.class)
  @EnableManualTime(start = "2031-06-01T12:00:00Z")
  static class YearsAhead extends Scripted {}

  @Import(DurableScheduledTest.Nightly.class)
  static class Right extends Scripted.OnManualTime {}

  @OnEveryDatabase
  void aLaterStartRepairsWhatWasPlannedButNotWhatWasSet(TestDatabase database) {
    try (App ahead = start(database, YearsAhead.class)) {
      ahead.timers().scheduleRecurring("job", "planned", "@daily", ZoneOffset.UTC);
      ahead.timers().scheduleRecurring("job", "set", "@daily", ZoneOffset.UTC);
      ahead.bean(ManualTime.class).advance(Duration.ofDays(1));
      ahead.timers().schedule("job", "set", FAR);
    }
    App right = start(database, Right.class);
    right.bean(ManualTime.class).advance(Duration.ofDays(7));
    assertThat(right.bean(DurableScheduledTest.Nightly.class).runs).hasSize(7);
    assertThat(right.bean(Scripted.class).calls)
        .hasSize(7)
        .allMatch(call -> call.key().equals("planned"));
    assertThat(right.timers().find("job", "set").orElseThrow().dueAt()).isEqualTo(FAR);
  }

  @OnEveryDatabaseAtOnce
  void soDoesAnInstanceWhoseClockIsSetRightWhileItRuns(TestDatabase database) {
    App app = start(database, Scripted.class);
    app.clock().shift(YEARS);
    app.timers().scheduleRecurring("job", "key", "* * * * * *", ZoneOffset.UTC);
    List<Scripted.Call> calls = app.bean(Scripted.class).calls;
    eventually().until(() -> !calls.isEmpty());
    app.clock().shift(Duration.ZERO);
    eventually()
        .until(
            () -> calls.stream().anyMatch(call -> call.attempt().dueAt().isBefore(Instant.now())));
  }

  @OnEveryDatabaseAtOnce
  void aClockThatIsBehindMovesNothing(TestDatabase database) {
    App app = start(database, Scripted.class);
    app.timers().scheduleRecurring("job", "key", "@yearly", ZoneOffset.UTC);
    Instant planned = app.timers().find("job", "key").orElseThrow().dueAt();
    app.clock().shift(YEARS.negated());
    app.awaitChanceToTakeOver();
    assertThat(app.timers().find("job", "key").orElseThrow().dueAt()).isEqualTo(planned);
  }

  @EnableManualTime(start = "2027-03-01T02:50:00Z")
  static class TenMinutesBefore extends DurableScheduledTest.Nightly {}

  @OnEveryDatabase
  void aRunThatWasMadeALittleEarlyIsNotMadeAgain(TestDatabase database) {
    for (int runs : List.of(1, 0)) {
      try (App app = start(database, TenMinutesBefore.class)) {
        app.bean(ManualTime.class).advance(Duration.ofHours(1));
        assertThat(app.bean(TenMinutesBefore.class).runs).hasSize(runs);
      }
    }
  }
}
