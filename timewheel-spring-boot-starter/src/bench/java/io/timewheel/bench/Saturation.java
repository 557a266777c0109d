package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;
import org.springframework.util.Assert;

/** A scheduler on processors that other threads keep full. */
final class Saturation {
  private static final int BUSY_THREADS = 32;
  private static final int TIMERS_A_SECOND = 2000;
  private static final int IN_FLIGHT = 256;
  private static final long TIMEOUT_NANOS = SECONDS.toNanos(30);

  private Saturation() {}

  /** Trivial timers come due evenly while 32 threads spin. */
  static void busy(String subject, int seconds) throws InterruptedException {
    Subject timer = Subject.named(subject);
    Lateness lateness = new Lateness();
    int count = TIMERS_A_SECOND * seconds;
    CountDownLatch done = new CountDownLatch(count);
    long firstNanos = System.nanoTime() + SECONDS.toNanos(1);
    for (int i = 0; i < count; i++) {
      long dueNanos = firstNanos + SECONDS.toNanos(i) / TIMERS_A_SECOND;
      timer.schedule(
          () -> {
            lateness.record(System.nanoTime() - dueNanos);
            done.countDown();
          },
          dueNanos - System.nanoTime());
    }
    CountDownLatch go = new CountDownLatch(1);
    startAll(
        BUSY_THREADS,
        go,
        () -> {
          while (done.getCount() > 0) {
            Thread.onSpinWait();
          }
        });
    go.countDown();
    Assert.state(done.await(1, MINUTES), "Timers were lost");
    lateness.print();
  }

  /** Many threads schedule and cancel as fast as they can, and time each pair of calls. */
  static void crowd(String subject, int threads) throws InterruptedException {
    Subject timer = Subject.named(subject);
    churn(timer, 1, 1, new ConcurrentHistogram(3));
    Histogram calls = new ConcurrentHistogram(MINUTES.toNanos(1), 2);
    long pairs = churn(timer, threads, 4, calls);
    Scenario.figure("slowest call, ms", calls.getMaxValue() / 1e6);
    Scenario.figure(
        "calls over 10 ms", (double) calls.getCountBetweenValues(10_000_000, calls.getMaxValue()));
    Scenario.figure("million calls/s", pairs / 4e6);
  }

  private static long churn(Subject timer, int threads, int seconds, Histogram slowCalls)
      throws InterruptedException {
    AtomicLong endNanos = new AtomicLong();
    LongAdder pairs = new LongAdder();
    CountDownLatch go = new CountDownLatch(1);
    List<Thread> producers =
        startAll(threads, go, () -> pairs.add(produce(timer, endNanos.get(), slowCalls)));
    endNanos.set(System.nanoTime() + SECONDS.toNanos(seconds));
    go.countDown();
    for (Thread producer : producers) {
      producer.join();
    }
    return pairs.sum();
  }

  private static long produce(Subject timer, long endNanos, Histogram slowCalls) {
    Object[] inFlight = new Object[IN_FLIGHT];
    long count = 0;
    for (long nanos = System.nanoTime(); nanos < endNanos; count++) {
      int index = (int) (count % IN_FLIGHT);
      Object old = inFlight[index];
      inFlight[index] = timer.schedule(Subject.Task.NOTHING, TIMEOUT_NANOS);
      if (old != null) {
        timer.cancel(old);
      }
      long took = System.nanoTime() - nanos;
      nanos += took;
      if (took > MILLISECONDS.toNanos(1)) {
        slowCalls.recordValue(took);
      }
    }
    return count;
  }

  private static List<Thread> startAll(int count, CountDownLatch go, Runnable body) {
    Runnable waitThenRun =
        () -> {
          try {
            go.await();
          } catch (InterruptedException e) {
            throw new IllegalStateException(e);
          }
          body.run();
        };
    List<Thread> threads = Stream.generate(() -> new Thread(waitThenRun)).limit(count).toList();
    threads.forEach(Thread::start);
    return threads;
  }
}
