package io.timewheel.spring;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.timewheel.ExpiringMap;
import io.timewheel.KeyedTimers;
import io.timewheel.ManualTime;
import io.timewheel.MissedRuns;
import io.timewheel.spring.internal.bridge.SchedulerState;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.PeriodicTrigger;

@ExtendWith(OutputCaptureExtension.class)
class TimeWheelSchedulerTest {
  private static final ZoneId PARIS = ZoneId.of("Europe/Paris");

  private final TimeWheelScheduler scheduler = new TimeWheelScheduler();
  private final List<Object> seen = new CopyOnWriteArrayList<>();

  private ManualTime startAt(String instant) {
    ManualTime time = new ManualTime(Instant.parse(instant), PARIS);
    scheduler.setManualTime(time);
    scheduler.initialize();
    return time;
  }

  @AfterEach
  void close() {
    scheduler.destroy();
  }

  @ParameterizedTest
  @CsvSource({"2027-03-26T12:00:00Z, 3", "2027-10-29T12:00:00Z, 5"})
  void daylightSavingGivesTheTimesOfTheCronTrigger(String start, int count) {
    ManualTime time = startAt(start);
    scheduler.schedule(() -> seen.add(time.clock().instant()), new CronTrigger("0 30 2 * * *"));
    time.advance(Duration.ofDays(4));
    var cron = org.springframework.scheduling.support.CronExpression.parse("0 30 2 * * *");
    assertThat(seen)
        .hasSize(count)
        .isEqualTo(
            Stream.iterate(cron.next(Instant.parse(start).atZone(PARIS)), cron::next)
                .limit(count)
                .map(ZonedDateTime::toInstant)
                .toList());
  }

  @ParameterizedTest
  @ValueSource(strings = {"PT-2S", "PT1H"})
  void settingTheWallClockLeavesDelaysAndRatesAlone(Duration step) {
    ManualTime time = startAt("2027-01-01T00:00:00Z");
    Duration period = Duration.ofMinutes(10);
    Instant first = time.clock().instant().plus(period);
    Runnable note = () -> seen.add(time.nanoTime());
    PeriodicTrigger trigger = new PeriodicTrigger(period);
    trigger.setInitialDelay(period);
    scheduler.schedule(note, first);
    scheduler.scheduleAtFixedRate(note, first, period);
    scheduler.scheduleWithFixedDelay(note, first, period);
    scheduler.schedule(note, trigger);
    time.stepWallClock(step);
    time.advance(period);
    assertThat(seen).hasSize(4).containsOnly(period.toNanos());
  }

  @ParameterizedTest
  @CsvSource({"CATCH_UP, 60", "COALESCE, 1"})
  void aPauseOfAMinute(MissedRuns missedRuns, int runs) {
    scheduler.setMissedRuns(missedRuns);
    ManualTime time = startAt("2027-01-01T00:00:00Z");
    ScheduledFuture<?> series =
        scheduler.scheduleAtFixedRate(
            () -> seen.add(1), time.clock().instant().plusSeconds(1), Duration.ofSeconds(1));
    scheduler.stop();
    time.advance(Duration.ofMillis(60_250));
    assertThat(seen).isEmpty();
    scheduler.start();
    time.advance(Duration.ZERO);
    assertThat(seen).hasSize(runs);
    assertThat(series.getDelay(MILLISECONDS)).isEqualTo(750);
  }

  @Test
  void aDelayCountsFromNowAndSaturates() {
    ManualTime time = startAt("2027-01-01T00:00:00Z");
    Runnable note = () -> seen.add(time.nanoTime());
    Duration forever = ChronoUnit.FOREVER.getDuration();
    scheduler.schedule(note, Duration.ofNanos(1500));
    scheduler.schedule(note, forever.negated());
    ScheduledFuture<?> never = scheduler.schedule(note, forever);
    time.advance(Duration.ofDays(1));
    assertThat(seen).containsExactly(0L, 1500L);
    assertThat(never.getDelay(DAYS)).isGreaterThan(100_000);
    assertThatIllegalArgumentException().isThrownBy(() -> scheduler.schedule(null, Duration.ZERO));
  }

  @Test
  void aTaskWithADelayFailsAsOneWithAStartTimeDoes() throws Exception {
    ManualTime time = startAt("2027-01-01T00:00:00Z");
    Runnable failing = () -> Integer.parseInt("x");
    ScheduledFuture<?> unhandled = scheduler.schedule(failing, Duration.ZERO);
    scheduler.setErrorHandler(seen::add);
    ScheduledFuture<?> handled = scheduler.schedule(failing, Duration.ZERO);
    assertThatThrownBy(() -> time.advance(Duration.ZERO)).isInstanceOf(NumberFormatException.class);
    assertThatThrownBy(unhandled::get).hasCauseInstanceOf(NumberFormatException.class);
    assertThat(handled.get()).isNull();
    assertThat(seen).singleElement().isInstanceOf(NumberFormatException.class);
  }

  @Test
  void keyedTimersUseTheWorkersTheErrorHandlerAndThePause() {
    scheduler.setThreadNamePrefix("jobs-");
    scheduler.setErrorHandler(failure -> seen.add(failure.getMessage()));
    scheduler.initialize();
    KeyedTimers<String> keys =
        scheduler.keyed(
            "keys",
            key -> {
              throw new IllegalStateException(key + " on " + Thread.currentThread().getName());
            });
    scheduler.stop();
    keys.schedule("touched", Duration.ZERO);
    keys.schedule("due", Duration.ofMillis(1));
    await()
        .until(
            () ->
                scheduler.getActiveCount() == 1
                    && scheduler.getScheduledExecutor().snapshot().waiting() == 2);
    keys.schedule("touched", Duration.ofHours(1));
    scheduler.start();
    await().until(() -> seen.equals(List.of("touched on jobs-1", "due on jobs-1")));
    assertThat(SchedulerState.keyedSizesOf(scheduler)).isEqualTo(Map.of("keys", 1));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> scheduler.keyed("keys", seen::add))
        .withMessageContaining("'keys'");
  }

  @Test
  void afterShutdownAPutIsRefusedThoughTasksAreDiscarded() {
    scheduler.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    scheduler.initialize();
    ExpiringMap<String, String> carts = scheduler.expiringMap("carts", (key, value) -> {});
    scheduler.shutdown();

    scheduler.execute(() -> seen.add("discarded"));

    assertThatThrownBy(() -> carts.put("a", "cart", Duration.ofHours(1)))
        .isInstanceOf(TaskRejectedException.class);
    assertThat(carts.get("a")).isNull();
  }

  @Test
  void warnsOfABacklogWithTheRunningTaskAndTheProperty(CapturedOutput output) {
    scheduler.initialize();
    var release = new Semaphore(0);
    scheduler
        .keyed("slow\nreport", key -> release.acquireUninterruptibly())
        .schedule("secret", Duration.ZERO);
    scheduler.execute(() -> {});
    try {
      await()
          .atMost(Duration.ofSeconds(30))
          .untilAsserted(
              () ->
                  assertThat(output)
                      .contains(
                          "1 due task(s)",
                          "behind [slow?report]",
                          "spring.task.scheduling.pool.size"));
    } finally {
      release.release();
    }
    assertThat(output).doesNotContain("secret");
  }

  @Test
  void aLateErrorHandlerReachesExistingGroups() {
    ManualTime time = startAt("2027-01-01T00:00:00Z");
    var failure = new IllegalStateException();
    scheduler
        .keyed(
            "keys",
            key -> {
              throw failure;
            })
        .schedule("key", Duration.ZERO);
    scheduler.setErrorHandler(seen::add);
    assertThatThrownBy(() -> time.advance(Duration.ZERO)).isSameAs(failure);
    assertThat(seen).containsExactly(failure);
  }

  @Test
  void seriesThatShareACronExpressionEachKeepToTheirOwnTimes() {
    ManualTime time = startAt("2027-01-01T00:00:00Z");
    BiConsumer<String, Long> run =
        (name, seconds) -> {
          seen.add(name + time.nanoTime() / 1_000_000_000);
          time.stall(Duration.ofSeconds(seconds));
        };
    scheduler.schedule(() -> run.accept("quick", 0L), new CronTrigger("*/10 * * * * *"));
    scheduler.schedule(() -> run.accept("slow", 12L), new CronTrigger("*/10 * * * * *"));
    time.advance(Duration.ofSeconds(30));
    assertThat(seen).containsExactly("quick10", "slow10", "quick22", "slow30", "quick42");
  }

  @Test
  void seriesWithOneCronExpressionEachKeepToTheirOwnZone() {
    ManualTime time = startAt("2026-12-31T23:00:00Z");
    for (String zone : List.of("Asia/Tokyo", "America/New_York")) {
      scheduler.schedule(
          () -> seen.add(zone + " " + time.clock().instant()),
          new CronTrigger("0 0 9 * * *", ZoneId.of(zone)));
    }
    time.advance(Duration.ofDays(1));
    assertThat(seen)
        .containsExactly(
            "Asia/Tokyo 2027-01-01T00:00:00Z", "America/New_York 2027-01-01T14:00:00Z");
  }

  @Test
  void canBeProxiedByClass() throws Exception {
    scheduler.initialize();
    var factory = new org.springframework.aop.framework.ProxyFactory(scheduler);
    factory.setProxyTargetClass(true);
    assertThat(((TimeWheelScheduler) factory.getProxy()).submit(() -> "ran").get())
        .isEqualTo("ran");
    scheduler.keyed("keys", seen::add).schedule("key", Duration.ofHours(1));
    assertThat(SchedulerState.keyedSizesOf((TimeWheelScheduler) factory.getProxy()))
        .isEqualTo(Map.of("keys", 1));
  }
}
