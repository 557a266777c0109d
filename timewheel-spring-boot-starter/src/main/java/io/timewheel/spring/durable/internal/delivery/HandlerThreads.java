package io.timewheel.spring.durable.internal.delivery;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.model.OwnThreads;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import org.apache.commons.logging.LogFactory;
import org.springframework.scheduling.support.TaskUtils;

/** One thread that asks for work whenever it is woken, and a pool that does the work. */
final class HandlerThreads {
  /**
   * For handlers that have been interrupted. They are then interrupted, and waited for, once more.
   */
  private static final long LAST_WAIT_SECONDS = 2;

  private final Semaphore wakeUps = new Semaphore(0);
  private final Thread asker;
  private final ExecutorService pool;
  private volatile boolean stopped;

  /** {@code ask} is also called once in each {@code idleWait} with no wake-up. */
  HandlerThreads(Runnable ask, int threads, Duration idleWait, OwnThreads factory) {
    this.pool = Executors.newFixedThreadPool(threads, factory.named("handler"));
    // Not even an Error may end the loop: nothing would be delivered again.
    Runnable round = TaskUtils.decorateTaskWithErrorHandler(ask, null, /* isRepeatingTask= */ true);
    this.asker = factory.named("dispatcher").newThread(() -> loop(round, idleWait));
  }

  void start() {
    asker.start();
  }

  /** Asks for work now, or as soon as the call in progress is over. */
  void wake() {
    if (wakeUps.availablePermits() == 0) {
      wakeUps.release();
    }
  }

  /** Stops asking, and waits a few seconds for work that has yet to end. */
  void stop() {
    stopped = true;
    wakeUps.release();
    pool.shutdown();
    try {
      if (!pool.awaitTermination(LAST_WAIT_SECONDS, SECONDS)) {
        pool.shutdownNow();
        pool.awaitTermination(LAST_WAIT_SECONDS, SECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void loop(Runnable round, Duration idleWait) {
    while (!stopped) {
      round.run();
      try {
        var unused = wakeUps.tryAcquire(idleWait.toNanos(), NANOSECONDS);
      } catch (InterruptedException notOurs) {
        LogFactory.getLog(DurableTimers.class).debug("Only a stop ends delivery", notOurs);
      }
    }
  }

  /** Work that comes after the stop only gives its timers back, so any thread can do it. */
  void execute(Runnable work) {
    try {
      pool.execute(work);
    } catch (RejectedExecutionException afterStop) {
      work.run();
    }
  }
}
