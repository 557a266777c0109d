package io.timewheel.internal.worker;

import static io.timewheel.internal.wheel.Geometry.saturatedAdd;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The engine's resident workers. Each takes one due entry at a time, so a slow task holds nothing
 * back while another worker is free or can be started. The {@link WorkerRoster} says who waits for
 * what. The driver starts the workers, and stands in while all of them are busy.
 */
public final class WorkerPool implements Dispatcher {
  /** How long the first caller waits to hear whether a worker could be started. */
  private static final long START_PATIENCE_SECONDS = 1;

  private static final long RETRY_NANOS = SECONDS.toNanos(1);

  private final Engine engine;

  private final WorkerRoster roster;
  private final BacklogWatch backlog;
  private final Driver.Alarm retry;
  private final AtomicInteger largest = new AtomicInteger();

  public WorkerPool(Engine engine) {
    this.engine = engine;

    this.roster =
        new WorkerRoster(
            engine.stripes(), engine.wakeTimes(), engine.driver(), engine.config().maxWorkers());
    this.backlog = new BacklogWatch(engine);
    this.retry = engine.driver().newAlarm(this::allowNewWorkers);
  }

  /**
   * Starts the first worker from a thread that lives for just that, since the caller must not pass
   * anything on to it. The wait is bounded, in case the thread factory needs a lock of the
   * caller's.
   */
  @Override
  public void start() {
    FirstStart first = new FirstStart();
    engine
        .threads()
        .start(engine.threads().newCleanThread(first, "start", engine.config().daemon()));
    Throwable failure = first.await();
    if (failure != null) {
      throw new RejectedExecutionException("Task refused: no worker could be started", failure);
    }
  }

  @Override
  public void onFiled(long deadlineNanos) {
    roster.wakeBy(deadlineNanos);
  }

  @Override
  public void onDue(long nowNanos) {
    roster.wakeNow(nowNanos);
  }

  @Override
  public void serve(long nowNanos) {
    if (roster.wantsWorker()) {
      try {
        startWorker();
      } catch (Throwable failure) {
        retry.setBy(nowNanos + RETRY_NANOS);
        roster.wakeForPendingWork(nowNanos);
        engine.finishIfDone();
        engine
            .failures()
            .report(new RejectedExecutionException("No worker could be started", failure));
      }
    }
    if (roster.isAllBusy()) {
      backlog.check(nowNanos);
    }
  }

  /**
   * While a worker waits for the first deadline, the driver only needs to stand by for the second.
   * Planning for that now saves being woken when that worker starts its task.
   */
  @Override
  public long nextServiceNanos() {
    if (roster.wantsWorker()) {
      return 0;
    }
    if (roster.isAllBusy()) {
      return backlog.nextCheckNanos();
    }
    return saturatedAdd(
        engine.wakeTimes().after(roster.lastSpareWakeNanos()), BacklogWatch.GRACE_NANOS);
  }

  @Override
  public boolean stopIfIdle() {
    return roster.stopIfIdle();
  }

  @Override
  public void resize(int maxWorkers) {
    roster.resize(maxWorkers);
    roster.wakeForPendingWork(engine.clock().nowNanos());
  }

  @Override
  public int workerCount() {
    return roster.size();
  }

  @Override
  public int largestWorkerCount() {
    return largest.get();
  }

  @Override
  public void interruptWorkers() {
    roster.threads().forEach(Thread::interrupt);
  }

  private Thread startWorker() {
    WorkerRoster.Member member = null;
    Runner runner = null;
    try {
      member = roster.add();
      runner = engine.runners().create();
      Thread thread = engine.threads().newWorker(new Worker(engine, roster, member, runner));
      member.thread = thread;
      largest.accumulateAndGet(roster.size(), Math::max);
      engine.threads().start(thread);
      return thread;
    } catch (Throwable failure) {
      roster.suspendStarts(member);
      if (runner != null) {
        engine.runners().retire(runner);
      }
      throw failure;
    }
  }

  private void allowNewWorkers() {
    roster.resumeStarts();
    roster.wakeForPendingWork(engine.clock().nowNanos());
  }

  /** Starts the first worker and the driver, and tells the waiting caller how that went. */
  private final class FirstStart implements Runnable {
    private final CountDownLatch done = new CountDownLatch(1);

    /** Cleared by whichever comes first: a failure, or the end of the caller's wait. */
    private final AtomicBoolean callerWaits = new AtomicBoolean(true);

    private volatile @Nullable Throwable failure;

    /** The thread factory decides whether the JVM stays alive, so the driver follows the worker. */
    @Override
    public void run() {
      try {
        engine.driver().start(startWorker().isDaemon());
      } catch (Throwable cause) {
        roster.resumeStarts();
        failure = cause;
        if (!callerWaits.getAndSet(false)) {
          // The caller has gone on, so the driver must keep trying.
          engine.failures().report(cause);
          engine.driver().start(engine.config().daemon());
          allowNewWorkers();
        }
      } finally {
        done.countDown();
        engine.threads().exited();
      }
    }

    /** Returns why the start failed; null if it has succeeded, or goes on by itself. */
    @Nullable Throwable await() {
      boolean interrupted = Thread.interrupted();
      try {
        var unused = done.await(START_PATIENCE_SECONDS, SECONDS);
      } catch (InterruptedException e) {
        interrupted = true;
      }
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
      return callerWaits.getAndSet(false) ? null : failure;
    }
  }
}
