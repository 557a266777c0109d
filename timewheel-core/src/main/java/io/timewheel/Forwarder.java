package io.timewheel;

import java.util.concurrent.Executor;
import java.util.concurrent.locks.ReentrantLock;

/** Has the driver thread pass each due task to the user's executor. The hand-off is the firing. */
final class Forwarder implements Dispatcher {
  private final Engine engine;
  private final Executor executor;
  private final ReentrantLock lock = new ReentrantLock();
  private final ReadyQueue queue = new ReadyQueue();
  private volatile boolean hasWork;

  Forwarder(Engine engine, Executor executor) {
    this.engine = engine;
    this.executor = executor;
  }

  @Override
  public void start() {
    engine.driver.start(engine.daemon);
  }

  @Override
  public void submit(Batch batch) {
    lock.lock();
    try {
      queue.add(batch);
      hasWork = true;
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void submit(Entry entry, long deadline) {
    lock.lock();
    try {
      queue.add(entry, deadline);
      hasWork = true;
    } finally {
      lock.unlock();
    }
    engine.driver.wakeBy(0);
  }

  @Override
  public boolean needsDriver() {
    return hasWork;
  }

  /** Stops at what was there at the start, so that tasks which add tasks cannot stall the wheel. */
  @Override
  public void serve() {
    long left = Long.MAX_VALUE;
    while (left > 0) {
      Entry entry;
      long deadline;
      lock.lock();
      try {
        if (queue.isEmpty()) {
          hasWork = false;
          return;
        }
        left = Math.min(left, queue.size()) - 1;
        deadline = queue.firstDeadline();
        entry = queue.removeFirst();
      } finally {
        lock.unlock();
      }
      forward(entry, deadline);
    }
  }

  @Override
  public boolean stopIfIdle() {
    return engine.isEmpty();
  }

  private void forward(Entry entry, long deadline) {
    Runnable task = entry.stripe.claim(entry, deadline, engine.now());
    if (task == null) {
      return;
    }
    try {
      executor.execute(task);
    } catch (Throwable failure) {
      engine.refused(entry, deadline, failure);
    }
    Thread.interrupted(); // One task's interrupt is not for the next.
  }
}
