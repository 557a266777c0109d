package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.time.Instant;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.CronTrigger;

/** The CPU for each run while a scheduler is kept busy with series, or with tasks for now. */
final class Throughput {
  private static final int BURST = 1000;
  private static final int WARM_UP_SECONDS = 5;
  private static final int SAMPLES = 3;
  private static final int SAMPLE_SECONDS = 2;

  private Throughput() {}

  /** Fixed rates of one second, each with a random start within that second. */
  static void rates(TaskScheduler scheduler, int count) throws InterruptedException {
    LongAdder runs = new LongAdder();
    Instant first = Instant.now().plusSeconds(1);
    SplittableRandom random = new SplittableRandom(1);
    for (int i = 0; i < count; i++) {
      scheduler.scheduleAtFixedRate(
          runs::increment,
          first.plusNanos(random.nextLong(SECONDS.toNanos(1))),
          Duration.ofSeconds(1));
    }
    measureSeries(runs, count);
  }

  /**
   * Cron series that each run every second. They have one expression, or in the second form one of
   * 3,600 different ones that come to the same times.
   */
  static void cron(String subject, int count) throws InterruptedException {
    ThreadPoolTaskScheduler scheduler = Subject.scheduler(subject);
    LongAdder runs = new LongAdder();
    int expressions = subject.endsWith("many expressions") ? 3600 : 1;
    for (int i = 0; i < count; i++) {
      int variant = i % expressions;
      String text =
          expressions == 1
              ? "* * * * * *"
              : "0-59," + variant % 60 + " 0-59," + variant / 60 + " * * * *";
      scheduler.schedule(runs::increment, new CronTrigger(text));
    }
    measureSeries(runs, count);
  }

  /** One thread gives a thousand tasks to {@code execute}, waits for them, and does it again. */
  static void bursts(String subject, int seconds) throws InterruptedException {
    ThreadPoolTaskScheduler scheduler = Subject.scheduler(subject);
    burstFor(scheduler, seconds);
    long cpuNanos = Machine.cpuNanos();
    long startNanos = System.nanoTime();
    long tasks = burstFor(scheduler, seconds);
    Scenario.figure("CPU, ns", (double) (Machine.cpuNanos() - cpuNanos) / tasks);
    Scenario.figure("time, ns", (double) (System.nanoTime() - startNanos) / tasks);
  }

  private static long burstFor(Executor executor, int seconds) throws InterruptedException {
    long endNanos = System.nanoTime() + SECONDS.toNanos(seconds);
    long tasks = 0;
    for (; System.nanoTime() < endNanos; tasks += BURST) {
      CountDownLatch done = new CountDownLatch(BURST);
      Runnable task = done::countDown;
      for (int i = 0; i < BURST; i++) {
        executor.execute(task);
      }
      done.await();
    }
    return tasks;
  }

  private static void measureSeries(LongAdder runs, int count) throws InterruptedException {
    System.gc();
    SECONDS.sleep(WARM_UP_SECONDS);
    for (int i = 0; i < SAMPLES; i++) {
      long cpuNanos = Machine.cpuNanos();
      long before = runs.sum();
      SECONDS.sleep(SAMPLE_SECONDS);
      long measured = runs.sum() - before;
      Scenario.figure("CPU, ns", (double) (Machine.cpuNanos() - cpuNanos) / measured);
      Scenario.figure("% of the runs due", Math.rint(100.0 * measured / count / SAMPLE_SECONDS));
    }
  }
}
