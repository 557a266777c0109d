package io.timewheel.adapter;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.timewheel.ManualTime;
import io.timewheel.WheelTimer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** What the contract suite cannot show: exact times, the wheel's contents, and the differences. */
class ReactorSchedulerTest {
  private static final int LIMIT = 3;
  static final Runnable NOTHING = () -> {};

  private final ManualTime time = new ManualTime();
  private final WheelTimer wheel = WheelTimer.builder().timeSource(time).maxPending(LIMIT).build();
  private final Scheduler scheduler = new ReactorScheduler(wheel, time);

  @AfterEach
  void reset() {
    scheduler.dispose();
    Schedulers.resetFactory();
    Schedulers.resetOnHandleError();
  }

  @Test
  void aPeriodicTaskKeepsItsRateAndCatchesUp() {
    List<Long> seconds = new ArrayList<>();
    scheduler.schedulePeriodically(
        () -> seconds.add(Duration.ofNanos(time.nanoTime()).toSeconds()), 5, 10, SECONDS);

    time.advance(Duration.ofSeconds(5));
    time.stall(Duration.ofSeconds(23));
    time.advance(Duration.ofSeconds(17));

    assertThat(seconds).containsExactly(5L, 28L, 28L, 35L, 45L);
  }

  @Test
  void disposingLeavesNothingOnTheWheel() {
    Scheduler.Worker worker = scheduler.createWorker();
    worker.schedule(NOTHING, 1, HOURS);
    worker.schedulePeriodically(NOTHING, 1, 1, SECONDS);
    Disposable timeout = Mono.never().timeout(Duration.ofHours(1), scheduler).subscribe();
    time.advance(Duration.ofSeconds(3));
    assertThat(wheel.snapshot().pending()).isEqualTo(3);

    worker.dispose();
    timeout.dispose();

    assertThat(wheel.snapshot().pending()).isZero();
  }

  @Test
  void atTheLimitATimeOutFiresAtOnce() {
    fillTheWheel();

    assertThatThrownBy(Mono.never().timeout(Duration.ofHours(1), scheduler)::block)
        .hasCauseInstanceOf(TimeoutException.class);
  }

  @Test
  void aPeriodicTaskThatIsRefusedEndsAndSaysSo() {
    List<Throwable> failures = new ArrayList<>();
    Schedulers.onHandleError((thread, failure) -> failures.add(failure));
    Disposable task = scheduler.schedulePeriodically(this::fillTheWheel, 1, 1, SECONDS);

    time.advance(Duration.ofSeconds(5));

    assertThat(task.isDisposed()).isTrue();
    assertThat(failures).singleElement().isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void disposeGracefullyDropsWhatIsNotDue() {
    List<String> ran = new ArrayList<>();
    scheduler.schedule(() -> ran.add("due"));
    scheduler.schedule(() -> ran.add("later"), 1, HOURS);

    CompletableFuture<Void> done = scheduler.disposeGracefully().toFuture();
    time.advance(Duration.ZERO);
    done.join();
    time.advance(Duration.ofHours(1));

    assertThat(ran).containsExactly("due");
  }

  @Test
  void disposeCutsAGracefulDisposalShort() {
    CompletableFuture<Void> done = scheduler.disposeGracefully().toFuture();

    scheduler.dispose();

    assertThat(done.join()).isNull();
  }

  @Test
  void aFactoryMakesItTheDefaultUntilItIsReset() {
    List<WheelTimer> wheels = new ArrayList<>();
    Schedulers.setFactory(
        new Schedulers.Factory() {
          @Override
          public Scheduler newParallel(int parallelism, ThreadFactory threads) {
            WheelTimer timer =
                WheelTimer.builder()
                    .workers(parallelism)
                    .threadFactory(threads)
                    .daemon(true)
                    .build();
            wheels.add(timer);
            return new ReactorScheduler(timer);
          }
        });

    Mono.never().timeout(Duration.ofHours(1)).subscribe();
    assertThat(wheels.get(0).snapshot().pending()).isOne();
    assertThat(Mono.delay(Duration.ZERO).map(tick -> Schedulers.isInNonBlockingThread()).block())
        .isTrue();

    Schedulers.resetFactory();
    assertThatThrownBy(() -> wheels.get(0).schedule(NOTHING, Duration.ZERO))
        .isInstanceOf(RejectedExecutionException.class);
    assertThat(Mono.delay(Duration.ofMillis(1)).block()).isZero();
    assertThat(wheels).hasSize(1);
  }

  private void fillTheWheel() {
    for (int i = 0; i < LIMIT; i++) {
      scheduler.schedule(NOTHING, 1, HOURS);
    }
  }
}
