package io.timewheel.internal.dispatch;

import static io.timewheel.internal.wheel.Geometry.saturatedAdd;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.timewheel.internal.engine.Dispatcher;
import io.timewheel.internal.engine.Driver;
import io.timewheel.internal.engine.Engine;
import io.timewheel.internal.engine.Runner;
import io.timewheel.internal.engine.Setbacks;
import io.timewheel.internal.engine.TaskEntry;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Has the driver start a new thread for each due entry, up to a limit on how many run at once.
 * Meant for virtual threads. At the limit, entries wait in their stripes, and the driver goes on.
 */
public final class ThreadPerTask implements Dispatcher {
  private static final long RETRY_NANOS = MILLISECONDS.toNanos(100);

  private final Engine engine;
  private final Driver driver;
  private final WorkerSettings settings;
  private final BacklogWatch backlog;
  private final Set<Thread> threads = ConcurrentHashMap.newKeySet();

  /** The entries that are running, or reserved to run. */
  private final AtomicInteger busy = new AtomicInteger();

  private volatile int maxWorkers;
  private volatile int largest;

  // Only the driver touches these.
  private @Nullable Runner next;
  private long retryNanos;

  public ThreadPerTask(Engine engine, WorkerSettings settings) {
    this.engine = engine;
    this.driver = engine.driver();
    this.settings = settings;
    this.maxWorkers = settings.maxWorkers();
    this.backlog = new BacklogWatch(engine, settings.backlogListener());
  }

  @Override
  public void start() {
    driver.start(engine.config().daemon());
  }

  @Override
  public void filed(long deadlineNanos) {
    driver.wakeBy(isFull() ? saturatedAdd(deadlineNanos, BacklogWatch.GRACE_NANOS) : deadlineNanos);
  }

  @Override
  public void due(long nowNanos) {
    driver.wakeBy(isFull() ? nowNanos + BacklogWatch.GRACE_NANOS : 0);
  }

  @Override
  public void serve(long nowNanos) {
    while (nowNanos >= retryNanos && !isFull()) {
      if (next == null) {
        next = engine.runners().create(Runner.Habit.LEAVES);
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
    return Math.max(retryNanos, holdsOne ? 0 : engine.stripes().nextWakeNanos());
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
      thread = settings.newThread(() -> work(runner));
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
    if (runner.entry() instanceof TaskEntry || !(cause instanceof OutOfMemoryError)) {
      runner.fail(failure);
    } else {
      retryNanos = engine.clock().nowNanos() + RETRY_NANOS;
      engine.failures().report(failure);
    }
  }

  private void work(Runner runner) {
    for (int attempts = 1; ; attempts++) {
      try {
        if (runner.entry() != null) {
          engine.runners().enter(runner);
          runner.run();
        }
        threads.remove(Thread.currentThread());
        engine.runners().retire(runner);
        break;
      } catch (Throwable failure) {
        if (!Setbacks.isWorthRetrying(failure, attempts)) {
          engine.failures().report(failure);
          break;
        }
      }
    }
    if (busy.getAndDecrement() >= maxWorkers) {
      driver.wakeBy(0);
    }
    engine.finishIfDone();
    engine.threads().exited();
  }
}
