package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.timewheel.WheelTimer;
import io.timewheel.adapter.ReactorScheduler;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * Subscribes to a {@code Mono} with a time-out, and disposes the oldest subscription in flight. One
 * long sample takes in the collections, which are much of the cost with a million in flight.
 */
final class ReactorTimeouts {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final int BATCH = 256;

  private final LongAdder operations = new LongAdder();
  private final Scheduler scheduler;
  private final CountDownLatch filled;

  private ReactorTimeouts(Scheduler scheduler, int threads) {
    this.scheduler = scheduler;
    this.filled = new CountDownLatch(threads);
  }

  static void measure(String subject, int inFlight) throws InterruptedException {
    int threads = subject.endsWith("8 threads") ? 8 : 1;
    Scheduler scheduler =
        subject.startsWith("parallel")
            ? Schedulers.parallel()
            : new ReactorScheduler(WheelTimer.builder().build());
    ReactorTimeouts load = new ReactorTimeouts(scheduler, threads);
    load.warmUp();
    for (int i = 0; i < threads; i++) {
      new Thread(() -> load.produce(inFlight / threads)).start();
    }
    load.filled.await();
    SECONDS.sleep(1);
    long cpuNanos = Machine.cpuNanos();
    long startNanos = System.nanoTime();
    long before = load.operations.sum();
    SECONDS.sleep(inFlight < 100_000 ? 2 : 4);
    double done = (double) (load.operations.sum() - before);
    Scenario.figure("CPU, ns", (Machine.cpuNanos() - cpuNanos) / done);
    Scenario.figure("time, ns", (System.nanoTime() - startNanos) / done);
  }

  /** On one thread, since eight would leave the compiler little of the processors. */
  private void warmUp() {
    Disposable[] inFlight = fill(BATCH);
    long endNanos = System.nanoTime() + SECONDS.toNanos(2);
    while (System.nanoTime() < endNanos) {
      replaceBatch(inFlight, 0);
    }
    Stream.of(inFlight).forEach(Disposable::dispose);
  }

  /** Runs until the JVM exits. */
  private void produce(int count) {
    Disposable[] inFlight = fill(count);
    filled.countDown();
    for (int oldest = 0; ; operations.add(BATCH)) {
      oldest = replaceBatch(inFlight, oldest);
    }
  }

  private Disposable[] fill(int count) {
    return Stream.generate(this::subscribe).limit(count).toArray(Disposable[]::new);
  }

  private int replaceBatch(Disposable[] inFlight, int oldest) {
    for (int i = 0; i < BATCH; i++) {
      inFlight[oldest].dispose();
      inFlight[oldest] = subscribe();
      oldest = (oldest + 1) % inFlight.length;
    }
    return oldest;
  }

  private Disposable subscribe() {
    return Mono.never().timeout(TIMEOUT, scheduler).subscribe();
  }
}
