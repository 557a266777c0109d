package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.scheduling.TaskScheduler;

/** Ten lambdas at a fixed rate of 100 ms. A warm JVM has first run such tasks 8,000 times. */
final class TenTasks {
  private static final Duration PERIOD = Duration.ofMillis(100);

  private TenTasks() {}

  static void measure(String subject, int seconds) throws Exception {
    ThreadCost cost = new ThreadCost();
    var app = MinimalApp.start(subject);
    TaskScheduler scheduler = app.getBean(TaskScheduler.class);
    boolean warm = subject.endsWith("warm");
    if (warm) {
      warmUp(scheduler);
    }
    Lateness lateness = new Lateness();
    Lateness ofFirstSeries = new Lateness();
    AtomicLong runs = new AtomicLong();
    Instant first = Instant.now().plusMillis(500);
    Instant measured = first.plusSeconds(2);
    for (int i = 0; i < 10; i++) {
      boolean isFirst = i == 0;
      Instant[] due = {first.plusNanos(i * 9_913_000L)};
      scheduler.scheduleAtFixedRate(
          () -> {
            if (due[0].isAfter(measured)) {
              long lateNanos = Duration.between(due[0], Instant.now()).toNanos();
              lateness.record(lateNanos);
              if (isFirst) {
                ofFirstSeries.record(lateNanos);
              }
            }
            due[0] = due[0].plus(PERIOD);
            runs.incrementAndGet();
          },
          due[0],
          PERIOD);
    }
    MILLISECONDS.sleep(2500);
    cost.measure(seconds, runs::get);
    app.close();
    lateness.print();
    if (!warm) {
      Scenario.figure("the JVM's first rate, p50 late, ms", ofFirstSeries.millisAt(50));
    }
  }

  /** Leaves gaps between the runs, so that the code for sleeping and waking is compiled too. */
  private static void warmUp(TaskScheduler scheduler) throws InterruptedException {
    CountDownLatch runs = new CountDownLatch(8000);
    Instant first = Instant.now();
    List<Future<?>> series = new ArrayList<>();
    for (int i = 0; i < 10; i++) {
      series.add(
          scheduler.scheduleAtFixedRate(
              runs::countDown, first.plusNanos(i * 1_100_000L), Duration.ofMillis(11)));
    }
    runs.await();
    series.forEach(future -> future.cancel(false));
  }
}
