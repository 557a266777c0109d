package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.spring.durable.DurableTimer.State;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;

/** Recurring timers that are set from code. */
class RecurringTest extends OnManualTime {
  private static final String HOURLY = "0 0 * * * *";

  private void hourly(String key) {
    timers.scheduleRecurring("job", key, HOURLY, ZoneOffset.UTC, key);
  }

  @OnEveryDatabase
  void eachKeyHasItsScheduleAndZoneUntilItIsCancelled(TestDatabase database) {
    open(database);
    time.advance(Duration.ofDays(26));
    timers.scheduleRecurring("job", "paris", "0 0 4 * * *", ZoneId.of("Europe/Paris"), "bonjour");
    timers.scheduleRecurring("job", "utc", "0 0 12 28 * *", ZoneOffset.UTC);
    time.advance(Duration.ofDays(2));
    assertThat(job.calls)
        .extracting(call -> call.at() + " " + call.key() + " " + call.payload())
        .containsExactly(
            "2027-03-27T03:00:00Z paris bonjour",
            "2027-03-28T02:00:00Z paris bonjour",
            "2027-03-28T12:00:00Z utc null");
    assertThat(stored("paris").recurring()).isTrue();

    assertThat(timers.cancel("job", "utc")).isTrue();
    job.then = (key, attempt) -> timers.cancel("job", key);
    time.advance(Duration.ofDays(60));
    assertThat(job.calls).hasSize(4);
    assertThat(timers.counts().pending()).isZero();
  }

  @OnEveryDatabase
  void oneRunMakesUpForThoseMissedEvenIfTheScheduleIsSetAgain(TestDatabase database) {
    open(database);
    hourly("same");
    hourly("changed");
    time.stall(Duration.ofMinutes(330));
    hourly("same");
    timers.scheduleRecurring("job", "changed", "0 0 7 * * *", ZoneOffset.UTC, "new");
    time.advance(Duration.ZERO);
    assertThat(job.calls)
        .extracting(Scripted.Call::payload)
        .containsExactlyInAnyOrder("same", "new");
    assertThat(job.calls).allMatch(call -> call.attempt().dueAt().equals(START.plusSeconds(3_600)));
    assertThat(stored("same").dueAt()).isEqualTo(START.plus(Duration.ofHours(6)));
    assertThat(stored("changed").dueAt()).isEqualTo(START.plus(Duration.ofHours(7)));
  }

  @OnEveryDatabase
  void aChangeMovesTheNextRunAndAlsoCountsDuringARun(TestDatabase database) {
    open(database);
    hourly("key");
    timers.scheduleRecurring("job", "key", "0 10 * * * *", ZoneOffset.UTC);
    job.then =
        (key, attempt) -> timers.scheduleRecurring("job", key, "0 20 * * * *", ZoneOffset.UTC);
    time.advance(Duration.ofMinutes(90));
    assertThat(job.seconds()).containsExactly(600L, 1_200L, 4_800L);
  }

  @OnEveryDatabase
  void aSlowRunSkipsTheTimesThatItOutlasts(TestDatabase database) {
    open(database);
    hourly("key");
    job.then = (key, attempt) -> time.stall(Duration.ofMinutes(150));
    time.advance(Duration.ofHours(6));
    assertThat(job.seconds()).containsExactly(3_600L, 4 * 3_600L);
  }

  @OnEveryDatabase
  void aRunThatUsesUpItsAttemptsDoesNotEndTheSeries(TestDatabase database) {
    open(database, "timewheel.durable.max-attempts=2");
    hourly("key");
    job.alwaysThrow(new IllegalStateException("broken"));
    time.advance(Duration.ofMinutes(150));
    assertThat(job.seconds()).containsExactly(3_600L, 3_601L, 7_200L, 7_201L);
    assertThat(job.parked).isEmpty();
    assertThat(stored("key"))
        .isEqualTo(
            new DurableTimer(
                "job",
                "key",
                START.plusSeconds(10_800),
                State.WAITING,
                0,
                "java.lang.IllegalStateException: broken",
                true));

    job.then = (key, attempt) -> {};
    time.advance(Duration.ofHours(1));
    assertThat(stored("key").lastError()).isNull();
  }

  @OnEveryDatabase
  void backoffNeverOutlastsTheNextTime(TestDatabase database) {
    open(database, "timewheel.durable.retry-delay=40s");
    timers.scheduleRecurring("job", "key", "0 * * * * *", ZoneOffset.UTC);
    job.alwaysThrow(new IllegalStateException("broken"));
    time.advance(Duration.ofMinutes(3));
    assertThat(job.seconds()).containsExactly(60L, 100L, 120L, 180L);
  }

  @OnEveryDatabase
  void scheduleMovesOneRunAndParkingPausesTheSeries(TestDatabase database) {
    open(database);
    hourly("key");
    timers.schedule("job", "key", Duration.ofMinutes(90));
    hourly("key");
    time.advance(Duration.ofHours(2));
    job.alwaysThrow(new ParkTimerException("account closed"));
    time.advance(Duration.ofHours(3));
    hourly("key");
    assertThat(stored("key").state()).isEqualTo(State.PARKED);

    job.then = (key, attempt) -> {};
    timers.retry("job", "key");
    time.advance(Duration.ofHours(1));
    assertThat(job.seconds()).containsExactly(5_400L, 7_200L, 10_800L, 18_000L, 21_600L);
  }

  @OnEveryDatabase
  void aSeriesKeepsItsPayloadUnlessItIsGivenAnother(TestDatabase database) {
    open(database);
    hourly("key");
    timers.schedule("job", "key", Duration.ZERO);
    time.advance(Duration.ofHours(1));
    timers.scheduleAll(
        "job", List.of(NewTimer.of("key", Duration.ZERO), NewTimer.of("other", FAR)));
    time.advance(Duration.ZERO);
    timers.schedule("job", "key", Duration.ZERO, "new");
    time.advance(Duration.ofHours(1));
    assertThat(job.calls)
        .map(Scripted.Call::payload)
        .containsExactly("key", "key", "key", "new", "new");
  }

  @OnEveryDatabase
  void aScheduleThatCannotBeReadIsParkedAlone(TestDatabase database) {
    open(database);
    hourly("bad");
    hourly("good");
    app.jdbc()
        .update(
            "update timewheel_timers set recurrence = 'Mars/Olympus @hourly' where timer_key = 'bad'");
    time.advance(Duration.ofHours(2));
    assertThat(job.calls).hasSize(3);
    assertThat(job.parked)
        .singleElement()
        .extracting(DurableTimer::lastError)
        .asString()
        .contains("Mars/Olympus");
  }
}
