package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.WheelTimer;
import java.time.Duration;

/** Durable timers follow manual time, on the real table. */
class ManualTimersTest extends OnManualTime {
  @OnEveryDatabase
  void aTimerHasRunAtItsExactTimeWhenAdvanceReturns(TestDatabase database) {
    open(database);
    timers.schedule("job", "order", Duration.ofMinutes(15));
    timers.schedule("job", "earlier", START.plusSeconds(60));
    timers.schedule("job", "far", FAR);
    time.advance(Duration.ofMinutes(15).minusNanos(1));
    assertThat(job.seconds()).containsExactly(60L);
    time.advance(Duration.ofNanos(1));
    assertThat(job.seconds()).containsExactly(60L, 900L);
    assertThat(timers.counts().pending()).isOne();
    assertThat(Thread.getAllStackTraces().keySet())
        .noneMatch(thread -> thread.getName().startsWith("timewheel-durable-dispatcher"));
  }

  @OnEveryDatabase
  void whatTasksAndHandlersScheduleRunsInTheSameAdvance(TestDatabase database) {
    open(database);
    job.then =
        (key, attempt) -> {
          if (key.equals("first")) {
            timers.scheduleIfAbsent("job", "second", Duration.ofSeconds(5));
          }
        };
    try (WheelTimer wheel = WheelTimer.builder().timeSource(time).build()) {
      wheel.schedule(
          () -> timers.schedule("job", "first", Duration.ofSeconds(1)), Duration.ofSeconds(10));
      app.transaction().executeWithoutResult(status -> time.advance(Duration.ofDays(400)));
    }
    assertThat(job.seconds()).containsExactly(11L, 16L);
  }

  @OnEveryDatabase
  void itWorksInATestsTransactionAndSeesItsRollback(TestDatabase database) {
    open(database);
    timers.schedule("job", "committed", Duration.ofSeconds(1));
    app.transaction()
        .executeWithoutResult(
            status -> {
              timers.schedule("job", "uncommitted", Duration.ofSeconds(2));
              time.advance(Duration.ofSeconds(3));
              assertThat(timers.counts().pending()).isZero();
              status.setRollbackOnly();
            });
    time.advance(Duration.ZERO);
    assertThat(job.calls)
        .extracting(Scripted.Call::key)
        .containsExactly("committed", "uncommitted", "committed");
  }

  @OnEveryDatabase
  void itSeesOtherInstancesTimersAndAStepOfTheClock(TestDatabase database) {
    open(database);
    time.advance(Duration.ofSeconds(1));
    DurableTimers other = start(database, NoHandlers.class).timers();
    other.schedule("job", "soon", START.plusSeconds(5));
    other.schedule("job", "tomorrow", START.plusSeconds(86_400));
    time.advance(Duration.ofSeconds(9));
    time.stepWallClock(Duration.ofDays(1));
    time.advance(Duration.ZERO);
    assertThat(job.seconds()).containsExactly(5L, 86_410L);
  }
}
