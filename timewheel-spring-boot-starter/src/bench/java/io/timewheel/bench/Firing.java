package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Semaphore;
import java.util.function.LongFunction;
import org.springframework.util.Assert;

/**
 * Timers with random delays from now, 500,000 to the second: a million over 2 s. The first fire
 * while others are still being scheduled.
 *
 * <p>One timer does four rounds, with no pause or forced collection. The first warms up. The second
 * gives the process's CPU from the first {@code schedule} to the last run, which includes the
 * compiler's last work on the code. The third gives that again. The fourth gives lateness, which is
 * kept apart because recording it costs as much as some timers do.
 */
final class Firing {
  private static final long SPACING_NANOS = 2000;

  /** A small count is repeated, so that the CPU clock has enough to measure. */
  private static final int LEAST_IN_A_ROUND = 500_000;

  static volatile boolean warmingUp;

  private final SplittableRandom random = new SplittableRandom(1);
  private final Lateness lateness = new Lateness();
  private final Semaphore finished = new Semaphore(0);
  private final Subject timer;
  private final int count;

  /** Every subject runs its tasks on one thread. */
  private int left;

  private Firing(Subject timer, int count) {
    this.timer = timer;
    this.count = count;
  }

  static void measure(String subject, int count) throws InterruptedException {
    warmingUp = true;
    Firing firing = new Firing(Subject.named(subject), count);
    Subject.Task shared = firing::countDown;
    LongFunction<Subject.Task> counting = delayNanos -> shared;
    firing.round(counting);
    warmingUp = false;

    for (String column : List.of("CPU, ns", "third round")) {
      long cpuNanos = Machine.cpuNanos();
      long fired = firing.round(counting);
      Scenario.figure(column, (double) (Machine.cpuNanos() - cpuNanos) / fired);
    }

    firing.round(firing::recordingLateness);
    firing.lateness.print();
  }

  private long round(LongFunction<Subject.Task> taskForDelay) throws InterruptedException {
    long fired = 0;
    for (; fired < LEAST_IN_A_ROUND; fired += count) {
      left = count;
      for (int i = 0; i < count; i++) {
        long delayNanos = random.nextLong(count * SPACING_NANOS);
        timer.schedule(taskForDelay.apply(delayNanos), delayNanos);
      }
      Assert.state(finished.tryAcquire(5, MINUTES), "Timers were lost");
    }
    return fired;
  }

  private Subject.Task recordingLateness(long delayNanos) {
    long dueNanos = System.nanoTime() + delayNanos;
    return () -> {
      lateness.record(System.nanoTime() - dueNanos);
      countDown();
    };
  }

  private void countDown() {
    if (--left == 0) {
      finished.release();
    }
  }
}
