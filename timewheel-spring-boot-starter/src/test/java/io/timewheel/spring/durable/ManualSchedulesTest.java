package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.ManualTime;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;

/** Under manual time, a method's schedule is the same whatever earlier tests did to the table. */
class ManualSchedulesTest extends OnDatabases {
  private static final Duration DAY = Duration.ofDays(1);

  private App app;
  private ManualTime time;

  /** The method runs at 03:00, and time starts at midnight on 1 March. */
  private void open(TestDatabase database) {
    app = start(database, DurableScheduledTest.Monday.class, "zone=UTC");
    time = app.bean(ManualTime.class);
  }

  private List<Integer> daysOfRuns() {
    return app.bean(DurableScheduledTest.Nightly.class).runs.stream()
        .map(run -> run.atZone(ZoneOffset.UTC).getDayOfMonth())
        .toList();
  }

  private void rolledBack(Runnable test) {
    app.transaction()
        .executeWithoutResult(
            status -> {
              test.run();
              status.setRollbackOnly();
            });
  }

  private void emptyTheTable() {
    app.jdbc().update("delete from timewheel_timers");
  }

  private void cancel() {
    assertThat(app.timers().cancel("nightly", DurableScheduled.KEY)).isTrue();
  }

  @OnEveryDatabase
  void aRollbackGivesTheNextTestNoExtraRun(TestDatabase database) {
    open(database);
    rolledBack(() -> time.advance(DAY.multipliedBy(2)));
    assertThat(app.timers().find("nightly", DurableScheduled.KEY).orElseThrow().dueAt())
        .isEqualTo("2027-03-03T03:00:00Z");
    rolledBack(() -> time.advance(Duration.ZERO));
    assertThat(daysOfRuns()).containsExactly(1, 2);
    rolledBack(() -> time.advance(DAY));
    time.advance(DAY);
    assertThat(daysOfRuns()).containsExactly(1, 2, 3, 4);
  }

  @OnEveryDatabase
  void theScheduleGoesOnAfterTheTableIsEmptied(TestDatabase database) {
    open(database);
    emptyTheTable();
    time.advance(DAY);
    emptyTheTable();
    rolledBack(() -> time.advance(DAY));
    rolledBack(
        () -> {
          emptyTheTable();
          time.advance(DAY);
        });
    time.advance(DAY);
    rolledBack(
        () -> {
          emptyTheTable();
          time.advance(DAY);
        });
    time.advance(Duration.ZERO);
    assertThat(daysOfRuns()).containsExactly(1, 2, 3, 4, 5);
  }

  @OnEveryDatabase
  void oneRunMakesUpForAStallWhateverCameBefore(TestDatabase database) {
    open(database);
    Runnable missThreeRuns =
        () -> {
          time.stall(DAY.multipliedBy(3));
          time.advance(Duration.ZERO);
        };
    rolledBack(missThreeRuns);
    rolledBack(missThreeRuns);
    missThreeRuns.run();
    emptyTheTable();
    missThreeRuns.run();
    assertThat(daysOfRuns()).containsExactly(1, 4, 7, 10);
  }

  @OnEveryDatabase
  void aCancelHoldsUntilItIsRolledBack(TestDatabase database) {
    open(database);
    rolledBack(
        () -> {
          cancel();
          time.advance(DAY);
        });
    time.advance(DAY);
    rolledBack(this::cancel);
    emptyTheTable();
    time.advance(DAY);
    cancel();
    rolledBack(() -> time.advance(DAY));
    time.advance(DAY);
    assertThat(daysOfRuns()).containsExactly(2, 3);
  }
}
