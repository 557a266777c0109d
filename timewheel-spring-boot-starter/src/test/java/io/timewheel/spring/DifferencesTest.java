package io.timewheel.spring;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.timewheel.KeyedTimers;
import io.timewheel.ManualTime;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Delayed;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.PeriodicTrigger;
import org.springframework.util.Assert;

/** One test for each row of "Differences from Spring's scheduler" in the docs. */
@ExtendWith(OutputCaptureExtension.class)
class DifferencesTest {
  private final ManualTime time =
      new ManualTime(Instant.parse("2027-01-01T11:00:00Z"), ZoneOffset.UTC);
  private final TimeWheelScheduler scheduler = new TimeWheelScheduler();
  private final List<Instant> runs = new CopyOnWriteArrayList<>();

  private void run() {
    runs.add(time.clock().instant());
  }

  private TimeWheelScheduler manual() {
    scheduler.setManualTime(time);
    scheduler.initialize();
    return scheduler;
  }

  @AfterEach
  void close() {
    scheduler.destroy();
  }

  @Test
  void amongManyTasksThoseOfOneTickShareAWakeUpAndALoneOneDoesNotWait() throws Exception {
    scheduler.setTick(Duration.ofSeconds(4));
    scheduler.initialize();
    var executor = scheduler.getScheduledExecutor();
    executor.schedule(this::run, 1, MILLISECONDS).get();
    assertThat(executor.snapshot().currentTick()).isZero();

    IntStream.range(0, 100).forEach(i -> scheduler.schedule(this::run, Duration.ofDays(1)));
    Future<?> later = executor.schedule(this::run, 900, MILLISECONDS);
    Future<Long> sooner =
        executor.schedule(() -> ((Delayed) later).getDelay(NANOSECONDS), 300, MILLISECONDS);
    assertThat(sooner.get()).isNegative();
  }

  @Test
  void newTasksAreRefusedAtTheLimit(CapturedOutput output) {
    scheduler.setMaxPending(1);
    scheduler.setRejectedExecutionHandler(new ThreadPoolExecutor.CallerRunsPolicy());
    manual().scheduleAtFixedRate(this::run, Duration.ofSeconds(1));
    KeyedTimers<String> keys = scheduler.keyed("keys", key -> run());
    assertThat(
            List.<Runnable>of(
                () -> scheduler.schedule(this::run, Instant.MAX),
                () -> scheduler.schedule(this::run, new CronTrigger("@daily")),
                () -> scheduler.execute(this::run),
                () -> keys.schedule("key", Duration.ZERO)))
        .allSatisfy(
            call ->
                assertThatThrownBy(call::run)
                    .isInstanceOf(TaskRejectedException.class)
                    .hasMessageContaining("timewheel.max-pending"));
    assertThat(output.getAll()).containsOnlyOnce("Task refused: the limit of 1 pending tasks");
    time.advance(Duration.ofSeconds(2));
    assertThat(runs).hasSize(3);
  }

  @Test
  void aCancelledTaskIsAlwaysRemovedAtOnce() {
    manual().setRemoveOnCancelPolicy(false);
    Runnable task = this::run;
    var reference = new WeakReference<>(task);
    Future<?> kept = scheduler.schedule(task, Instant.MAX);
    task = null;
    kept.cancel(false);
    assertThat(scheduler.getScheduledExecutor().snapshot().pending()).isZero();
    await()
        .until(
            () -> {
              System.gc();
              return reference.refersTo(null);
            });
    assertThat(kept).isCancelled();
  }

  @Test
  void triggersKeepToTheWallClock() {
    manual().schedule(this::run, new CronTrigger("0 0 12,13 * * *"));
    time.stepWallClock(Duration.ofSeconds(-2));
    time.advance(Duration.ofHours(1));
    assertThat(runs).isEmpty();
    time.advance(Duration.ofSeconds(2));
    assertThat(runs).containsExactly(Instant.parse("2027-01-01T12:00:00Z"));

    time.stepWallClock(Duration.ofHours(1));
    time.advance(Duration.ofMinutes(1));
    assertThat(runs).hasSize(2);
  }

  @Test
  void aTriggerTimeCenturiesAwaySaturates() {
    assertThat(manual().schedule(this::run, context -> Instant.MAX).getDelay(DAYS))
        .isGreaterThan(100_000);
  }

  @Test
  void failuresAroundATaskAreLoggedAndASeriesGoesOn(CapturedOutput output) {
    var broken = new AtomicBoolean(true);
    scheduler.setTaskDecorator(
        task ->
            () -> {
              if (broken.get()) {
                throw new InternalError("decorator broke");
              }
              task.run();
            });
    Future<?> once = manual().submit(this::run);
    scheduler.scheduleAtFixedRate(this::run, Duration.ofSeconds(1));
    scheduler.schedule(this::run, new PeriodicTrigger(Duration.ofSeconds(1)));
    assertThatThrownBy(() -> time.advance(Duration.ZERO)).hasMessage("decorator broke");
    assertThatThrownBy(once::get).hasCauseInstanceOf(InternalError.class);
    broken.set(false);
    time.advance(Duration.ofSeconds(2));
    assertThat(runs).hasSize(4);

    scheduler.schedule(
        () -> {},
        context -> {
          Assert.state(context.lastCompletion() == null, "trigger broke");
          return Instant.MIN;
        });
    scheduler.setErrorHandler(
        failure -> {
          throw new InternalError("handler broke");
        });
    scheduler.execute(
        () -> {
          throw new IllegalStateException();
        });
    assertThatThrownBy(() -> time.advance(Duration.ZERO)).hasMessageContaining("trigger broke");
    assertThat(output).contains("decorator broke", "trigger broke", "handler broke");
  }

  @Test
  void workersStartOnlyAsTheyAreNeeded() {
    scheduler.setPoolSize(4);
    scheduler.initialize();
    IntStream.range(0, 4).forEach(i -> scheduler.schedule(this::run, Instant.MAX));
    assertThat(scheduler.getPoolSize()).isOne();
  }

  @Test
  void initialisingTwiceKeepsTheTimers() {
    manual().execute(this::run);
    var executor = scheduler.getScheduledExecutor();
    scheduler.afterPropertiesSet();
    assertThat(scheduler.getScheduledExecutor()).isSameAs(executor);
    assertThatIllegalStateException()
        .isThrownBy(() -> scheduler.setTick(Duration.ofSeconds(1)))
        .withMessageContaining("tick");
  }
}
