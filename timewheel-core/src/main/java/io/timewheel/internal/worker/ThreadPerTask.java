package io.timewheel.internal.worker;

import static io.timewheel.internal.wheel.Geometry.saturatedAdd;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Has the driver start a new thread for each due entry, up to a limit on how many run at once.
 * Meant for virtual threads. At the limit, entries wait in their stripes, and the driver goes on.
 */
public final class ThreadPerTask implements Dispatcher {
  private static final long RETRY_NANOS = MILLISECONDS.toNanos(100);

  private final Engine engine;
  private final Driver driver;

  private final BacklogWatch backlog;
  private final Set<Thread> threads = ConcurrentHashMap.newKeySet();

  /** The entries that are running, or reserved to run. */
  private final AtomicInteger busy = new AtomicInteger();

  private volatile int maxWorkers;
  private volatile int largest;

  // Only the driver touches these.
  private @Nullable Runner next;
  private long retryNanos;

  public ThreadPerTask(Engine engine) {
    this.engine = engine;
    this.driver = engine.driver();

    this.maxWorkers = engine.config().maxWorkers();
    this.backlog = new BacklogWatch(engine);
  }

  @Override
  public void start() {
    driver.start(engine.config().daemon());
  }

  @Override
  public void onFiled(long deadlineNanos) {
    driver.wakeBy(isFull() ? saturatedAdd(deadlineNanos, BacklogWatch.GRACE_NANOS) : deadlineNanos);
  }

  @Override
  public void onDue(long nowNanos) {
    driver.wakeBy(isFull() ? nowNanos + BacklogWatch.GRACE_NANOS : 0);
  }

  @Override
  public void serve(long nowNanos) {
    while (nowNanos >= retryNanos && !isFull()) {
      if (next == null) {
        next = engine.runners().create();
      }
      if (!startNext(next)) {
        return;
      }
    }
    backlog.check(nowNanos);
  }

  @Override
  public long nextServiceNanos() {
    if (isFull()) {
      return backlog.nextCheckNanos();
    }
    boolean holdsOne = next != null && next.entry() != null;
    return Math.max(retryNanos, holdsOne ? 0 : engine.wakeTimes().plan(engine.clock().nowNanos()));
  }

  @Override
  public synchronized boolean stopIfIdle() {
    return busy.get() == 0 && engine.stripes().isEmpty();
  }

  @Override
  public void resize(int size) {
    maxWorkers = size;
    driver.wakeBy(0);
  }

  @Override
  public int workerCount() {
    return threads.size();
  }

  @Override
  public int largestWorkerCount() {
    return largest;
  }

  @Override
  public void interruptWorkers() {
    threads.forEach(Thread::interrupt);
  }

  private boolean isFull() {
    return busy.get() >= maxWorkers;
  }

  /** Returns false if nothing is due. */
  private boolean startNext(Runner runner) {
    if (!runner.reserve()) {
      return false;
    }
    synchronized (this) {
      // Otherwise stopIfIdle could miss a series, on its way from being held to running.
      busy.incrementAndGet();
    }
    Thread thread = null;
    try {
      BooleanSupplier attempt = () -> runOnce(runner);
      thread = engine.threads().newWorker(() -> work(attempt));
      threads.add(thread);
      largest = Math.max(largest, threads.size());
      engine.threads().start(thread);
      next = null;
    } catch (Throwable failure) {
      try {
        if (thread != null) {
          threads.remove(thread);
        }
        failedToStart(runner, failure);
      } finally {
        busy.decrementAndGet();
        engine.finishIfDone();
      }
    }
    return true;
  }

  /**
   * A future can tell its owner. Other timers would be lost, so they wait if memory may come back.
   */
  private void failedToStart(Runner runner, Throwable cause) {
    Throwable failure = new RejectedExecutionException("No worker could be started", cause);
    if (runner.entry() instanceof Future || !(cause instanceof OutOfMemoryError)) {
      runner.fail(failure);
    } else {
      retryNanos = engine.clock().nowNanos() + RETRY_NANOS;
      engine.failures().report(failure);
    }
  }

  /** Returns false, so that it is repeated only if it throws. */
  private boolean runOnce(Runner runner) {
    if (runner.entry() != null) {
      engine.runners().enter(runner);
      runner.run();
    }
    threads.remove(Thread.currentThread());
    engine.runners().retire(runner);
    return false;
  }

  private void work(BooleanSupplier attempt) {
    Retries.repeat(attempt, engine.failures());
    if (busy.getAndDecrement() >= maxWorkers) {
      driver.wakeBy(0);
    }
    engine.finishIfDone();
    engine.threads().exited();
  }
}
