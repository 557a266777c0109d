package io.timewheel;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.internal.engine.Wheels;
import io.timewheel.internal.wheel.Wheel;
import io.timewheel.internal.wheel.WheelInvariants;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Calls the timer at every depth near the end of a stack, so that it overflows at every point. */
class StackOverflowTest {
  private final SteppedTimer stepped =
      new SteppedTimer(0, builder -> builder.maxPending(1_000_000));
  private final AtomicInteger runs = new AtomicInteger();
  private final Runnable task = runs::incrementAndGet;
  private final KeyedTimers<Integer> keys = stepped.timer.keyed("keys", key -> task.run());
  private final Timeout[] recent = new Timeout[200];
  private final SplittableRandom random = new SplittableRandom(1);
  private int overflows;

  @Test
  void leavesTheStripeUnlockedAndWhole() throws Exception {
    IntStream.range(0, 2000).forEach(i -> act()); // No class may first be loaded deep down.
    var wheel = new CompletableFuture<Wheel>();
    Runnable dives =
        () -> {
          for (int dive = 0; dive < 600; dive++) {
            dive();
          }
          wheel.complete(Wheels.ofCurrentThread(stepped.engine));
        };
    Thread diver = new Thread(null, dives, "diver", 256 * 1024);
    diver.setDaemon(true);
    diver.start();

    WheelInvariants.checkAfterErrors(wheel.get(1, MINUTES));
    assertThat(overflows).isGreaterThan(600);
    WheelSnapshot before = stepped.timer.snapshot();
    stepped.pass(DAYS.toNanos(1000));
    assertThat(stepped.reported).isEmpty();
    assertThat(stepped.timer.snapshot().totals().fired())
        .isEqualTo(before.pending() + before.waiting());
    assertThat(runs.get()).isPositive();
    assertThat(IntStream.range(0, 50)).noneMatch(key -> keys.remaining(key).isPresent());
  }

  @Test
  void neverLeavesAWorkerAsleepThatIsThoughtToBeAwake() throws Exception {
    try (WheelTimer pool = WheelTimer.builder().workers(2).daemon(true).build()) {
      for (int height = 100; height >= 0; height--) {
        CountDownLatch both = new CountDownLatch(2);
        Semaphore release = new Semaphore(0);
        pool.schedule(
            () -> {
              both.countDown();
              release.acquireUninterruptibly();
            },
            Duration.ZERO);
        pool.schedule(both::countDown, Duration.ZERO);
        boolean ran = both.await(20, SECONDS);
        int target = height;
        Thread diver = new Thread(null, () -> scheduleAtHeight(pool, target), "diver", 256 * 1024);
        diver.start();
        diver.join();
        release.release();
        assertThat(ran).as("after a call %d frames from the end", height + 1).isTrue();
      }
    }
    assertThat(overflows).isPositive();
  }

  /** Returns how many frames this one is from the end of the stack. */
  @SuppressWarnings("InfiniteRecursion")
  private int scheduleAtHeight(WheelTimer pool, int target) {
    int height;
    try {
      height = scheduleAtHeight(pool, target) + 1;
    } catch (StackOverflowError bottom) {
      height = 0;
    }
    try {
      if (height == target) {
        pool.schedule(task, 0, SECONDS);
      }
    } catch (StackOverflowError overflow) {
      overflows++;
    }
    return height;
  }

  /** Returns true once a call has got through. */
  @SuppressWarnings("InfiniteRecursion")
  private boolean dive() {
    try {
      if (dive()) {
        return true;
      }
    } catch (StackOverflowError bottom) {
      return false;
    }
    try {
      act();
      return true;
    } catch (StackOverflowError overflow) {
      overflows++;
      return false;
    }
  }

  private void act() {
    int index = random.nextInt(recent.length);
    long millis = random.nextInt(4) == 0 ? 0 : 1L << random.nextInt(34);
    switch (recent[index] == null ? 0 : random.nextInt(6)) {
      case 0, 1 -> recent[index] = stepped.timer.schedule(task, millis, MILLISECONDS);
      case 2 -> recent[index].cancel();
      case 3 -> recent[index].reset(millis, MILLISECONDS);
      case 4 -> keys.schedule(index % 50, Duration.ofMillis(millis));
      default -> keys.cancel(index % 50);
    }
  }
}
