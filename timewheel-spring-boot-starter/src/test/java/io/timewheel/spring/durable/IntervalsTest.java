package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.timewheel.ManualTime;
import io.timewheel.spring.test.EnableManualTime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

/** Fixed rates and delays, once for the cluster. */
class IntervalsTest extends OnDatabases {
  static class Poller {
    final List<Long> seconds = new CopyOnWriteArrayList<>();
    volatile Duration takes = Duration.ZERO;
    @Autowired ManualTime time;

    @DurableScheduled(
        name = "poll",
        fixedRate = "${rate:}",
        fixedDelay = "${delay:}",
        initialDelay = "${initial:}",
        cron = "${cron:}")
    void poll() {
      seconds.add(Duration.between(Scripted.START, time.clock().instant()).toSeconds());
      time.stall(takes);
    }
  }

  @EnableManualTime(start = "2027-03-01T00:00:00Z")
  static class AtTheStart extends Poller {}

  @EnableManualTime(start = "2027-03-01T00:00:20Z")
  static class TwentySecondsLater extends Poller {}

  private List<Long> runs(
      TestDatabase database,
      Class<? extends Poller> beans,
      int takes,
      int lives,
      String... settings) {
    try (App app = start(database, beans, settings)) {
      app.bean(Poller.class).takes = Duration.ofSeconds(takes);
      app.bean(ManualTime.class).advance(Duration.ofSeconds(lives));
      return app.bean(Poller.class).seconds;
    }
  }

  @OnEveryDatabase
  void aRateKeepsItsBeatAndLeavesOutTheTimesThatARunOutlasts(TestDatabase database) {
    assertThat(runs(database, AtTheStart.class, 13, 59, "rate=10s")).containsExactly(0L, 20L, 40L);
  }

  @OnEveryDatabase
  void aDelayCountsFromTheEndOfARun(TestDatabase database) {
    assertThat(runs(database, AtTheStart.class, 3, 35, "delay=PT10S", "initial=5000"))
        .containsExactly(5L, 18L, 31L);
  }

  @OnEveryDatabase
  void aRestartDoesNotResetTheTime(TestDatabase database) {
    assertThat(runs(database, AtTheStart.class, 0, 15, "rate=1m", "initial=10s"))
        .containsExactly(10L);
    assertThat(runs(database, TwentySecondsLater.class, 0, 120, "rate=60000", "initial=10s"))
        .containsExactly(70L, 130L);
  }

  @OnEveryDatabase
  void aNewPeriodNeverPutsOffTheNextRun(TestDatabase database) {
    assertThat(runs(database, AtTheStart.class, 0, 1, "rate=1h")).containsExactly(0L);
    assertThat(runs(database, TwentySecondsLater.class, 0, 0, "rate=30s")).isEmpty();
    assertThat(runs(database, TwentySecondsLater.class, 0, 200, "delay=2m"))
        .containsExactly(50L, 170L);
  }

  @OnEveryDatabase
  void aRateFromCodeIsSafeToRepeat(TestDatabase database) {
    App app = start(database, Scripted.OnManualTime.class);
    for (String payload : List.of("first", "second", "third")) {
      app.timers().scheduleRecurring("job", "key", Duration.ofSeconds(10), payload);
      app.bean(ManualTime.class).advance(Duration.ofSeconds(7));
    }
    Scripted job = app.bean(Scripted.class);
    assertThat(job.seconds()).containsExactly(10L, 20L);
    assertThat(job.calls).map(Scripted.Call::payload).containsExactly("second", "third");
  }

  @Test
  void mistakesAreNamed() {
    Map.of(
            "other=1", "exactly one of cron, fixedDelay and fixedRate",
            "rate=1s,delay=2s", "'2s' and '1s'",
            "rate=soon", "fixedRate must be a duration such as 30s, PT5M or 500, but is 'soon'",
            "delay=0", "PT0S",
            "cron=@daily,initial=5s", "takes no initialDelay")
        .forEach(
            (settings, message) ->
                assertThatThrownBy(
                        () -> start(TestDatabase.H2, AtTheStart.class, settings.split(",", -1)))
                    .hasMessageContainingAll("Poller.poll", message));
    DurableTimers timers = start(TestDatabase.H2, NoHandlers.class).timers();
    for (Duration rate :
        List.of(Duration.ZERO, Duration.ofSeconds(-1), Duration.ofSeconds(Long.MAX_VALUE))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> timers.scheduleRecurring("job", "key", rate))
          .withMessageContaining(rate.toString());
    }
    assertThat(timers.counts().pending()).isZero();
  }
}
