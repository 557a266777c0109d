package io.timewheel.spring.actuate;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.timewheel.spring.durable.DurableTimers;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;

/**
 * The counts of durable timers, for callers that must stay quick. Counting reads the whole table,
 * so a result is kept twenty times as long as it took, and nobody waits more than a second for one.
 */
final class DurableCounts {
  private static final long PATIENCE_NANOS = SECONDS.toNanos(1);
  private static final long MAX_AGE_NANOS = MINUTES.toNanos(1);

  private final ListableBeanFactory beans;
  private final AtomicBoolean counting = new AtomicBoolean();
  private volatile DurableTimers.@Nullable Counts latest;
  private volatile long staleAt = System.nanoTime();

  DurableCounts(ListableBeanFactory beans) {
    this.beans = beans;
  }

  /** Null if there are no durable timers, or the last attempt to count them failed. */
  DurableTimers.@Nullable Counts get() {
    DurableTimers timers = beans.getBeanProvider(DurableTimers.class).getIfUnique();
    if (timers != null
        && timers.isSetUp()
        && System.nanoTime() - staleAt >= 0
        && counting.compareAndSet(false, true)) {
      Thread counter = new Thread(() -> count(timers), "timewheel-durable-counts");
      counter.setDaemon(true);
      counter.start();
      try {
        NANOSECONDS.timedJoin(counter, PATIENCE_NANOS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
    return latest;
  }

  private void count(DurableTimers timers) {
    long start = System.nanoTime();
    try {
      latest = timers.counts();
      long end = System.nanoTime();
      staleAt = end + Math.min(20 * (end - start), MAX_AGE_NANOS);
    } catch (RuntimeException failure) {
      latest = null;
      staleAt = System.nanoTime() + PATIENCE_NANOS;
      LogFactory.getLog(DurableTimers.class).debug("Cannot count the durable timers", failure);
    } finally {
      counting.set(false);
    }
  }
}
