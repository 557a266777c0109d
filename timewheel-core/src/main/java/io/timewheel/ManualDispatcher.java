package io.timewheel;

/**
 * Lets a {@link ManualTime} stand in for the driver and the workers. To run tasks at their exact
 * deadlines it takes a whole tick out of the wheel early, and puts back what is left at the end.
 */
final class ManualDispatcher implements Dispatcher {
  private final Engine engine;
  private final ManualTime time;

  /** The manual time at which the engine's own time began. */
  private final long origin;

  /** Guarded by this dispatcher, as is {@code running}. */
  private final ReadyQueue queue = new ReadyQueue();

  private boolean running;

  ManualDispatcher(Engine engine, ManualTime time) {
    this.engine = engine;
    this.time = time;
    this.origin = time.nanoTime() - engine.now();
  }

  @Override
  public void start() {
    time.attach(this);
  }

  @Override
  public synchronized void submit(Batch batch) {
    queue.add(batch);
  }

  @Override
  public synchronized void submit(Entry entry, long deadline) {
    queue.add(entry, deadline);
  }

  @Override
  public void taskFailed(Throwable failure) {
    time.failed(failure);
  }

  @Override
  public synchronized boolean stopIfIdle() {
    if (running || !engine.isEmpty()) {
      return false;
    }
    time.detach(this);
    return true;
  }

  /** Once for each advance is enough, and keeps a long one from ringing every half-minute. */
  void doChores() {
    engine.driver.ringAlarms(Geometry.NEVER);
  }

  /** The manual time of the next task if that is by {@code limit}, and otherwise a later one. */
  synchronized long nextDue(long limit) {
    if (engine.hooks.isPaused() && !engine.isShutdown()) {
      return Geometry.NEVER;
    }
    while (true) {
      long tick = engine.driver.nextDueTick();
      if (tick > engine.tickOf(Math.min(limit - origin, queue.firstDeadline()))) {
        return Geometry.saturatedAdd(queue.firstDeadline(), origin);
      }
      engine.driver.collect(tick);
    }
  }

  void runNext() {
    Entry entry;
    long deadline;
    synchronized (this) {
      deadline = queue.firstDeadline();
      if (deadline > engine.now()) {
        return;
      }
      entry = queue.removeFirst();
      running = true;
    }
    boolean interrupted = Thread.interrupted();
    try {
      engine.threads.runAsMember(() -> engine.run(entry, deadline));
    } finally {
      Thread.interrupted(); // A task that cancels itself interrupts its worker, not the test.
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
      synchronized (this) {
        running = false;
      }
    }
    engine.terminateIfDone();
  }

  synchronized void putBack() {
    Batch overdue = new Batch();
    while (!queue.isEmpty()) {
      long deadline = queue.firstDeadline();
      Entry entry = queue.removeFirst();
      if (deadline <= engine.now()) {
        overdue.add(entry, deadline);
      } else {
        entry.stripe.putBack(entry, deadline);
      }
    }
    if (overdue.size() > 0) {
      queue.add(overdue);
    }
  }
}
