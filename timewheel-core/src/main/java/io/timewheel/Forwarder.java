package io.timewheel;

import java.util.concurrent.Executor;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Has the driver thread pass each due task to the user's executor. The hand-off is the firing. The
 * driver's own batches need no lock; tasks with no delay reach it through an inbox.
 */
final class Forwarder implements Dispatcher {
  private final Engine engine;
  private final Executor executor;

  /** Touched only by the driver. */
  private final ReadyQueue queue = new ReadyQueue();

  private final ReentrantLock inboxLock = new ReentrantLock();
  private final ReadyQueue inbox = new ReadyQueue();
  private volatile boolean hasMail;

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
    queue.add(batch);
  }

  @Override
  public void submit(Entry entry, long deadline) {
    inboxLock.lock();
    try {
      inbox.add(entry, deadline);
      hasMail = true;
    } finally {
      inboxLock.unlock();
    }
    engine.driver.wakeBy(0);
  }

  @Override
  public boolean needsDriver() {
    return hasMail || !queue.isEmpty();
  }

  /** Reads the inbox once, so that tasks which add tasks cannot stall the wheel. */
  @Override
  public void serve() {
    if (hasMail) {
      readInbox();
    }
    // When the executor starts a task cannot be known, so one reading serves for all.
    long now = engine.now();
    while (!queue.isEmpty()) {
      long deadline = queue.firstDeadline();
      forward(queue.removeFirst(), deadline, now);
    }
  }

  @Override
  public boolean stopIfIdle() {
    return engine.isEmpty();
  }

  private void readInbox() {
    inboxLock.lock();
    try {
      inbox.moveTo(queue);
      hasMail = false;
    } finally {
      inboxLock.unlock();
    }
  }

  private void forward(Entry entry, long deadline, long now) {
    Runnable task = entry.stripe.claim(entry, deadline, now);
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
