package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;

/** Unless the timer is parked, a call that commits is followed by a run that starts after it. */
class ScheduleIfAbsentTest extends OnManualTime {
  private void duringTheFirstRun(Runnable step) {
    job.then =
        (key, attempt) -> {
          job.then = (later, unused) -> {};
          step.run();
        };
    timers.schedule("job", "key", Duration.ZERO, "first");
    time.advance(Duration.ofHours(1));
  }

  private void callTwice() {
    assertThat(timers.scheduleIfAbsent("job", "key", Duration.ofSeconds(30), "second")).isFalse();
    assertThat(timers.scheduleIfAbsent("job", "key", Duration.ZERO, "third")).isFalse();
  }

  @OnEveryDatabase
  void duringARunItArmsOneMore(TestDatabase database) {
    open(database);
    duringTheFirstRun(this::callTwice);
    assertThat(job.calls).map(Scripted.Call::payload).containsExactly("first", "second");
    assertThat(job.seconds()).containsExactly(0L, 30L);
    assertThat(timers.find("job", "key")).isEmpty();
  }

  @OnEveryDatabase
  void aRunThatFailsKeepsItsRetriesAndItsPayload(TestDatabase database) {
    open(database);
    duringTheFirstRun(
        () -> {
          callTwice();
          throw new IllegalStateException("on purpose");
        });
    assertThat(job.calls).map(Scripted.Call::payload).containsExactly("first", "first", "second");
    assertThat(job.seconds()).containsExactly(0L, 1L, 30L);
  }

  @OnEveryDatabase
  void aLaterCancelOrScheduleWins(TestDatabase database) {
    open(database);
    duringTheFirstRun(
        () -> {
          callTwice();
          timers.cancel("job", "key");
        });
    duringTheFirstRun(
        () -> {
          callTwice();
          timers.schedule("job", "key", Duration.ZERO, "moved");
        });
    assertThat(job.calls).map(Scripted.Call::payload).containsExactly("first", "first", "moved");
  }

  @OnEveryDatabase
  void aCallThatCommitsAfterTheHandlerHasReturnedIsFollowedToo(TestDatabase database) {
    App real = start(database, Gate.class);
    Gate gate = real.bean(Gate.class);
    real.timers().schedule("job", "outbox", Instant.EPOCH);
    gate.awaitStarted("outbox");
    real.transaction()
        .executeWithoutResult(
            status -> {
              real.timers().scheduleIfAbsent("job", "outbox", Duration.ZERO);
              gate.open();
              real.tap().awaitMore("(select name", 3);
              assertThat(gate.started).hasSize(1);
            });
    gate.awaitStarted("outbox", "outbox");
    real.awaitCounts(0, 0, 0);
  }
}
