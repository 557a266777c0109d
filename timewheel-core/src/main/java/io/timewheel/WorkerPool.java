package io.timewheel;

import static java.util.Objects.requireNonNull;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The engine's own workers. A whole batch enters under one hold of the lock, but workers take one
 * task at a time, so a slow task holds nothing back. One worker is woken for a batch, and each
 * worker that leaves tasks behind recruits the next.
 *
 * <p>A stripe's lock may be taken under this pool's lock, never the other way round.
 */
final class WorkerPool implements Dispatcher {
  private final Engine engine;
  private final ThreadFactory threadFactory;
  private final boolean threadPerTask;
  private final BacklogWatch backlog;

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition workArrived = lock.newCondition();
  private final ReadyQueue queue = new ReadyQueue();
  private final Set<Worker> workers = new HashSet<>();
  private int maxWorkers;
  private int idle;
  private int busy;
  private long completed;

  /** Whether a worker has been woken or started, and has yet to look at the queue. */
  private boolean recruiting;

  private boolean stopped;

  WorkerPool(Engine engine, ThreadFactory threadFactory, int maxWorkers, boolean threadPerTask) {
    this.engine = engine;
    this.threadFactory = threadFactory;
    this.maxWorkers = maxWorkers;
    this.threadPerTask = threadPerTask;
    this.backlog = new BacklogWatch(engine, this);
  }

  /**
   * A resident worker's thread factory decides whether the JVM stays alive. The driver follows it,
   * since the workers that the driver starts inherit its status.
   */
  @Override
  public void start() {
    boolean daemon = engine.daemon;
    if (!threadPerTask) {
      Worker first = locked(this::enlist);
      Throwable failure = first.launch();
      if (failure != null) {
        throw new RejectedExecutionException("Task refused: no worker could be started", failure);
      }
      daemon = requireNonNull(first.thread).isDaemon();
    }
    engine.driver.start(daemon);
  }

  @Override
  public void submit(Batch batch) {
    Worker recruit;
    lock.lock();
    try {
      queue.add(batch);
      recruit = afterArrival();
    } finally {
      lock.unlock();
    }
    launch(recruit);
  }

  @Override
  public void submit(Entry entry, long deadline) {
    Worker recruit;
    lock.lock();
    try {
      queue.add(entry, deadline);
      recruit = afterArrival();
    } finally {
      lock.unlock();
    }
    launch(recruit);
  }

  @Override
  public boolean stopIfIdle() {
    return locked(
        () -> {
          if (!stopped && busy == 0 && engine.isEmpty()) {
            stopped = true;
            queue.purge();
            workArrived.signalAll();
          }
          return stopped;
        });
  }

  void resize(int size) {
    launch(
        locked(
            () -> {
              maxWorkers = size;
              workArrived.signalAll();
              return recruit();
            }));
  }

  void interruptWorkers() {
    for (Worker worker : locked(() -> List.copyOf(workers))) {
      Thread thread = worker.thread;
      if (thread != null) {
        thread.interrupt();
      }
    }
  }

  int size() {
    return locked(workers::size);
  }

  int activeCount() {
    return locked(() -> busy);
  }

  long completedCount() {
    return locked(() -> completed);
  }

  /** The deadline of the task that has waited longest, or {@link Geometry#NEVER}. */
  long oldestDeadline() {
    return locked(
        () -> {
          while (!queue.isEmpty() && queue.firstIsStale()) {
            queue.removeFirst();
          }
          return queue.firstDeadline();
        });
  }

  List<Entry> running(int limit) {
    return locked(
        () ->
            workers.stream()
                .flatMap(worker -> Stream.ofNullable(worker.entry))
                .limit(limit)
                .toList());
  }

  private @Nullable Worker afterArrival() {
    if (queue.size() > maxWorkers - busy) {
      backlog.watch(queue.firstDeadline());
    }
    return recruit();
  }

  /** Wakes a worker if one is needed, or returns a new one for the caller to launch, unlocked. */
  private @Nullable Worker recruit() {
    if (recruiting || stopped || queue.isEmpty()) {
      return null;
    }
    if (idle > 0) {
      recruiting = true;
      workArrived.signal();
      return null;
    }
    return workers.size() < maxWorkers ? enlist() : null;
  }

  private Worker enlist() {
    Worker worker = new Worker();
    workers.add(worker);
    recruiting = true;
    engine.threads.starting();
    return worker;
  }

  private void launch(@Nullable Worker recruit) {
    Throwable failure = recruit == null ? null : recruit.launch();
    if (failure != null) {
      refuseIfDeserted(failure);
    }
  }

  /** With no worker left to come back for them, waiting tasks fail instead of being forgotten. */
  private void refuseIfDeserted(Throwable cause) {
    Batch stranded = new Batch();
    boolean deserted =
        locked(
            () -> {
              while (workers.isEmpty() && !queue.isEmpty()) {
                long deadline = queue.firstDeadline();
                stranded.add(queue.removeFirst(), deadline);
              }
              return workers.isEmpty();
            });
    Throwable failure = new RejectedExecutionException("No worker could be started", cause);
    if (!deserted) {
      engine.report(failure);
    }
    while (stranded.size() > 0) {
      long deadline = stranded.firstDeadline();
      Entry entry = stranded.removeFirst();
      if (entry.stripe.claim(entry, deadline, engine.now()) != null) {
        engine.refused(entry, deadline, failure);
      }
    }
    engine.terminateIfDone();
  }

  private <T extends @Nullable Object> T locked(Supplier<T> action) {
    lock.lock();
    try {
      return action.get();
    } finally {
      lock.unlock();
    }
  }

  private final class Worker implements Runnable {
    volatile @Nullable Thread thread;
    @Nullable Entry entry;
    long deadline;
    boolean ran;
    boolean spent;

    /** Returns what prevented the thread from starting, if anything did. */
    @Nullable Throwable launch() {
      try {
        Thread created =
            requireNonNull(threadFactory.newThread(this), "The factory gave no thread");
        thread = created;
        created.start();
        return null;
      } catch (Throwable failure) {
        locked(
            () -> {
              recruiting = false;
              workArrived.signal(); // Tasks that came meanwhile counted on this worker.
              return workers.remove(this);
            });
        engine.threads.exited();
        return failure;
      }
    }

    @Override
    public void run() {
      engine.threads.entered();
      try {
        while (take()) {
          Thread.interrupted(); // Left over from cancelling the task before.
          try {
            ran = engine.run(requireNonNull(entry), deadline);
          } catch (Throwable failure) {
            engine.report(failure);
          }
        }
      } finally {
        engine.threads.left();
      }
    }

    /** Waits for the next entry. Returns false when this worker is to end. */
    private boolean take() {
      Worker recruit;
      lock.lock();
      try {
        if (entry == null) {
          recruiting = false;
        } else {
          entry = null;
          busy--;
          completed += ran ? 1 : 0;
          spent = threadPerTask;
          engine.terminateIfDone();
        }
        while (queue.isEmpty() && !threadPerTask && !isSurplus()) {
          idle++;
          workArrived.awaitUninterruptibly();
          idle--;
          recruiting = false;
        }
        if (queue.isEmpty() || isSurplus()) {
          workers.remove(this);
        } else {
          deadline = queue.firstDeadline();
          entry = queue.removeFirst();
          busy++;
        }
        recruit = recruit();
      } finally {
        lock.unlock();
      }
      WorkerPool.this.launch(recruit);
      return entry != null;
    }

    private boolean isSurplus() {
      return stopped || spent || workers.size() > maxWorkers;
    }
  }
}
