package io.timewheel;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.timewheel.internal.wheel.Geometry;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The behaviour that needs real threads. */
class TimerThreadsTest {
  private final String name = "timer-" + UUID.randomUUID();
  private final WheelTimer.Builder builder = WheelTimer.builder().name(name);

  private List<String> threads() {
    return Thread.getAllStackTraces().keySet().stream()
        .map(Thread::getName)
        .filter(n -> n.startsWith(name))
        .toList();
  }

  private static String threadOf(WheelTimer timer, long delayMillis) throws Exception {
    var thread = new CompletableFuture<String>();
    timer.schedule(
        () -> thread.complete(Thread.currentThread().getName()), delayMillis, MILLISECONDS);
    return thread.get(10, SECONDS);
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 2})
  void tasksRunOffTheDriverUnlessAsked(long delay) throws Exception {
    try (WheelTimer pooled = builder.build();
        WheelTimer direct = builder.executor(Runnable::run).build()) {
      assertThat(threads()).isEmpty();
      assertThat(threadOf(pooled, delay)).isEqualTo(name + "-worker-1");
      assertThat(threadOf(direct, delay)).isEqualTo(name + "-driver");
    }
    await().until(() -> threads().isEmpty());
  }

  @Test
  void aShortTimerWakesADriverThatSleepsForALongOne() throws Exception {
    try (WheelTimer timer = builder.tick(WheelTimer.MIN_TICK).build()) {
      timer.schedule(() -> {}, 1, HOURS);
      for (int i = 0; i < 2000; i++) {
        var ran = new CountDownLatch(1);
        timer.schedule(ran::countDown, 1 + i % 7 * 20_000, NANOSECONDS);
        assertThat(ran.await(10, SECONDS)).isTrue();
      }
    }
  }

  @Test
  void aTaskOnTheDriverMayUseUpItsPermitOrInterruptIt() throws Exception {
    try (WheelTimer timer = builder.executor(Runnable::run).build()) {
      var ran = new CountDownLatch(1);
      timer.schedule(
          () -> {
            timer.schedule(ran::countDown, 5, MILLISECONDS);
            LockSupport.parkNanos(1);
            Thread.currentThread().interrupt();
          },
          1,
          MILLISECONDS);
      assertThat(ran.await(10, SECONDS)).isTrue();
    }
  }

  @Test
  void aPermitUsedUpBetweenPlanningAndParkingLosesNoWakeUp() throws Exception {
    var ran = new CountDownLatch(1);
    var self = new AtomicReference<WheelTimer>();
    // The driver's last act before parking is to read the clock.
    TimeSource meddling =
        () -> {
          WheelTimer timer = self.get();
          if (timer != null
              && Thread.currentThread().getName().endsWith("driver")
              && timer.engine.driver().asleepUntilNanos() > SECONDS.toNanos(60)
              && timer.engine.driver().asleepUntilNanos() != Geometry.NEVER
              && self.compareAndSet(timer, null)) {
            timer.schedule(ran::countDown, 1, MILLISECONDS);
            LockSupport.park();
          }
          return System.nanoTime();
        };
    try (WheelTimer timer = builder.timeSource(meddling).executor(Runnable::run).build()) {
      self.set(timer);
      timer.schedule(() -> {}, 1, HOURS);
      assertThat(ran.await(10, SECONDS)).isTrue();
    }
  }

  @Test
  void aBlockedTaskDoesNotHoldBackItsBatch() throws Exception {
    AtomicLong clock = new AtomicLong();
    try (WheelTimer timer = builder.workers(2).timeSource(clock::get).build()) {
      var others = new CountDownLatch(100);
      var release = new Semaphore(0);
      timer.schedule(release::acquireUninterruptibly, 1, MILLISECONDS);
      IntStream.range(0, 100).forEach(i -> timer.schedule(others::countDown, 1, MILLISECONDS));
      clock.set(1_000_000);
      boolean finished = others.await(10, SECONDS);
      release.release();
      assertThat(finished).isTrue();
    }
  }

  @Test
  void insertsDuringCascadesEachRunOnce() throws Exception {
    int each = 50_000;
    var runs = new AtomicIntegerArray(4 * each);
    var early = new AtomicInteger();
    var done = new CountDownLatch(runs.length());
    // Time runs a thousand times faster, so that the delays cross three levels.
    TimeSource fast = () -> System.nanoTime() * 1000;
    try (WheelTimer timer = builder.timeSource(fast).build()) {
      for (int t = 0; t < 4; t++) {
        int first = t * each;
        new Thread(
                () -> {
                  SplittableRandom random = new SplittableRandom(first);
                  for (int i = first; i < first + each; i++) {
                    int index = i;
                    long delay = random.nextLong(SECONDS.toNanos(40));
                    long deadline = fast.nanoTime() + delay;
                    timer.schedule(
                        () -> {
                          early.addAndGet(fast.nanoTime() - deadline < 0 ? 1 : 0);
                          runs.incrementAndGet(index);
                          done.countDown();
                        },
                        delay,
                        NANOSECONDS);
                  }
                })
            .start();
      }
      // The worker sleeps in real time, so it needs a nudge to notice the fast clock.
      await()
          .atMost(Duration.ofMinutes(1))
          .pollInterval(Duration.ofMillis(1))
          .until(
              () -> {
                timer.engine.dispatcher().onDue(0);
                return done.getCount() == 0;
              });
      assertThat(IntStream.range(0, runs.length()).map(runs::get).distinct()).containsExactly(1);
      assertThat(early).hasValue(0);
      assertThat(timer.snapshot().pending()).isZero();
    }
  }

  @Test
  void closeWaitsForTheRunningTaskOnly() throws Exception {
    var started = new CountDownLatch(1);
    var release = new Semaphore(0);
    WheelTimer timer = builder.build();
    Timeout pending = timer.schedule(() -> {}, 1, HOURS);
    timer.schedule(
        () -> {
          started.countDown();
          release.acquireUninterruptibly();
        },
        0,
        SECONDS);
    started.await();
    Thread closer = new Thread(timer::close);
    closer.start();
    await().until(() -> closer.getState() == Thread.State.WAITING);
    release.release();
    closer.join();
    assertThat(pending.cancel()).isFalse();
    await().until(() -> threads().isEmpty());
  }

  @Test
  void aTaskMayCloseItsOwnTimer() throws Exception {
    WheelTimer timer = builder.build();
    var closed = new CountDownLatch(1);
    timer.schedule(
        () -> {
          timer.close();
          closed.countDown();
        },
        1,
        MILLISECONDS);
    assertThat(closed.await(10, SECONDS)).isTrue();
    await().until(() -> threads().isEmpty());
  }
}
