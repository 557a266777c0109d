package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.springframework.util.Assert;

/** Timers, scheduled in random order, come due evenly at 500,000 a second. */
final class Firing {
  private static final long SPACING_NANOS = 2000;
  private static final int MILLION = 1_000_000;
  private static final int SAMPLES = 2;

  static volatile boolean warmingUp;

  private final Lateness lateness = new Lateness();
  private final Semaphore finished = new Semaphore(0);
  private long schedulingCpuNanos;
  private long cpuNanos;
  private long fired;

  /** Every subject runs its tasks on one thread. */
  private int left;

  static void measure(String subject, int count) throws Exception {
    // Two warm-ups: the first one's start and end throw compiled code away.
    warmingUp = true;
    for (int i = 0; i < 2; i++) {
      new Firing().run(subject, Math.min(count, MILLION / 2), MILLION / 4);
    }
    warmingUp = false;
    for (int i = 0; i < (count > MILLION ? 1 : SAMPLES); i++) {
      Firing firing = new Firing();
      firing.run(subject, count, MILLION / 2);
      Scenario.figure("CPU, ns", (double) firing.cpuNanos / firing.fired);
      Scenario.figure(
          "with scheduling", (double) (firing.schedulingCpuNanos + firing.cpuNanos) / firing.fired);
      firing.lateness.print();
    }
  }

  /** A small count is repeated, so that the CPU clock has enough to measure. */
  private void run(String subject, int count, int atLeast) throws Exception {
    List<Integer> shuffled = new ArrayList<>(IntStream.range(0, count).boxed().toList());
    Collections.shuffle(shuffled, new Random(1));
    int[] order = shuffled.stream().mapToInt(i -> i).toArray();
    shuffled.clear();
    Subject timer = Subject.named(subject);
    while (fired < atLeast) {
      round(timer, order);
    }
    timer.close();
  }

  private void round(Subject timer, int[] order) throws InterruptedException {
    boolean large = order.length >= MILLION / 10;
    long start = System.nanoTime() + order.length * 2000L + MILLISECONDS.toNanos(large ? 1000 : 5);
    left = order.length;
    long beforeScheduling = Machine.cpuNanos();
    for (int index : order) {
      long due = start + index * SPACING_NANOS;
      timer.schedule(() -> fire(due), due - System.nanoTime());
    }
    schedulingCpuNanos += Machine.cpuNanos() - beforeScheduling;
    if (large) {
      System.gc();
      Assert.state(System.nanoTime() < start, "Timers came due before all were scheduled");
    }
    long before = Machine.cpuNanos();
    Assert.state(finished.tryAcquire(5, MINUTES), "Timers were lost");
    cpuNanos += Machine.cpuNanos() - before;
    fired += order.length;
  }

  private void fire(long due) {
    lateness.record(System.nanoTime() - due);
    if (--left == 0) {
      finished.release();
    }
  }
}
