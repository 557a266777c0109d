package io.timewheel.bench;

import static java.time.temporal.ChronoField.NANO_OF_SECOND;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Instant;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.scheduling.annotation.Scheduled;

/**
 * Ten {@code @Scheduled} methods in a cold JVM. Lateness is that of the delays and the crons, as
 * only the scheduler knows when a rate began.
 */
final class TenMethods {
  private final AtomicLong runs = new AtomicLong();
  private final Queue<Long> lateNanos = new ConcurrentLinkedQueue<>();
  private final long[] nextDueNanos = new long[3];

  static void startUp(String subject) {
    long begin = System.nanoTime();
    MinimalApp.start(subject, TenMethods.class);
    Scenario.figure("start-up, ms", (System.nanoTime() - begin) / 1e6);
  }

  static void measure(String subject, int seconds) throws Exception {
    ThreadCost cost = new ThreadCost();
    TenMethods methods = MinimalApp.start(subject, TenMethods.class).getBean(TenMethods.class);
    SECONDS.sleep(2); // Until the JVM beside this one has started too.
    methods.lateNanos.clear();
    cost.measure(seconds, methods.runs::get);
    Lateness lateness = new Lateness();
    methods.lateNanos.forEach(lateness::record);
    lateness.print();
  }

  @Scheduled(fixedRate = 100)
  void poll() {
    runs.incrementAndGet();
  }

  @Scheduled(fixedRate = 170)
  void sample() {
    runs.incrementAndGet();
  }

  @Scheduled(fixedRate = 250)
  void flush() {
    runs.incrementAndGet();
  }

  @Scheduled(fixedRate = 1000)
  void heartbeat() {
    runs.incrementAndGet();
  }

  @Scheduled(fixedDelay = 100)
  void relay() {
    ranAfterDelay(0, 100);
  }

  @Scheduled(fixedDelay = 130)
  void retry() {
    ranAfterDelay(1, 130);
  }

  @Scheduled(fixedDelay = 300)
  void sweep() {
    ranAfterDelay(2, 300);
  }

  @Scheduled(cron = "* * * * * *")
  void report() {
    ranOnTheSecond();
  }

  @Scheduled(cron = "0/2 * * * * *")
  void export() {
    ranOnTheSecond();
  }

  @Scheduled(cron = "1/2 * * * * *")
  void purge() {
    ranOnTheSecond();
  }

  private void ranAfterDelay(int method, long delayMillis) {
    lateNanos.add(System.nanoTime() - nextDueNanos[method]);
    runs.incrementAndGet();
    nextDueNanos[method] = System.nanoTime() + MILLISECONDS.toNanos(delayMillis);
  }

  /** A run just before a second is early for it, and not late for the one before. */
  private void ranOnTheSecond() {
    long nanos = Instant.now().getLong(NANO_OF_SECOND);
    lateNanos.add(nanos > MILLISECONDS.toNanos(900) ? nanos - SECONDS.toNanos(1) : nanos);
    runs.incrementAndGet();
  }
}
