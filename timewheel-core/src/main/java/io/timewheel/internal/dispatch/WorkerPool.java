package io.timewheel.internal.dispatch;

import static io.timewheel.internal.wheel.Geometry.saturatedAdd;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.timewheel.internal.engine.Alarm;
import io.timewheel.internal.engine.Dispatcher;
import io.timewheel.internal.engine.Engine;
import io.timewheel.internal.engine.EngineConfig;
import io.timewheel.internal.engine.EngineThreads;
import io.timewheel.internal.engine.Runner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The engine's resident workers. Each takes one due entry at a time, so a slow task holds nothing
 * back while another worker is free or can be started. The {@link Roster} says who waits for what.
 * The driver starts the workers, and stands in while all of them are busy.
 */
public final class WorkerPool implements Dispatcher {
  /** How long the first caller waits to hear whether a worker could be started. */
  private static final long START_PATIENCE_SECONDS = 1;

  private static final long RETRY_NANOS = SECONDS.toNanos(1);

  private final Engine engine;
  private final WorkerSettings settings;
  private final Roster roster;
  private final BacklogWatch backlog;
  private final Alarm retry;
  private final AtomicInteger largest = new AtomicInteger();

  public WorkerPool(Engine engine, WorkerSettings settings) {
    this.engine = engine;
    this.settings = settings;
    this.roster = new Roster(engine.stripes(), engine.driver(), settings.maxWorkers());
    this.backlog = new BacklogWatch(engine, settings.backlogListener());
    this.retry = engine.driver().newAlarm(this::allowNewWorkers);
  }

  /**
   * Starts the first worker from a thread that lives for just that, since the caller must not pass
   * anything on to it. The wait is bounded, in case the thread factory needs a lock of the
   * caller's.
   */
  @Override
  public void start() {
    CompletableFuture<@Nullable Throwable> failure = new CompletableFuture<>();
    EngineConfig config = engine.config();
    EngineThreads threads = engine.threads();
    threads.start(
        threads.newCleanThread(
            () -> startFirst(failure), config.name() + "-start", config.daemon()));
    boolean interrupted = Thread.interrupted();
    try {
      failure.get(START_PATIENCE_SECONDS, SECONDS);
    } catch (InterruptedException e) {
      interrupted = true;
    } catch (ExecutionException | TimeoutException e) {
      // The start goes on by itself.
    } finally {
      failure.complete(null);
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
    Throwable cause = failure.join();
    if (cause != null) {
      throw new RejectedExecutionException("Task refused: no worker could be started", cause);
    }
  }

  @Override
  public void filed(long deadlineNanos) {
    roster.filed(deadlineNanos);
  }

  @Override
  public void due(long nowNanos) {
    roster.due(nowNanos);
  }

  @Override
  public void serve(long nowNanos) {
    if (roster.wantsWorker()) {
      try {
        startWorker();
      } catch (Throwable failure) {
        retry.setBy(nowNanos + RETRY_NANOS);
        roster.handOver(nowNanos);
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
        engine.stripes().wakeAfter(roster.loneIdleWakeNanos()), BacklogWatch.GRACE_NANOS);
  }

  @Override
  public boolean stopIfIdle() {
    return roster.stopIfIdle();
  }

  @Override
  public void resize(int maxWorkers) {
    roster.resize(maxWorkers);
    roster.handOver(engine.clock().nowNanos());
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

  /** The thread factory decides whether the JVM stays alive, so the driver follows the worker. */
  private void startFirst(CompletableFuture<@Nullable Throwable> failure) {
    try {
      engine.driver().start(startWorker().isDaemon());
      failure.complete(null);
    } catch (Throwable cause) {
      roster.thaw();
      if (!failure.complete(cause)) {
        // The caller has gone on, so the driver must keep trying.
        engine.failures().report(cause);
        engine.driver().start(engine.config().daemon());
        allowNewWorkers();
      }
    } finally {
      engine.threads().exited();
    }
  }

  private Thread startWorker() {
    Roster.Seat seat = null;
    Runner runner = null;
    try {
      seat = roster.enlist();
      runner = engine.runners().create(Runner.Habit.LOOKS_AGAIN);
      Thread thread = settings.newThread(new Worker(engine, roster, seat, runner));
      seat.thread = thread;
      largest.accumulateAndGet(roster.size(), Math::max);
      engine.threads().start(thread);
      return thread;
    } catch (Throwable failure) {
      roster.freeze(seat);
      if (runner != null) {
        engine.runners().retire(runner);
      }
      throw failure;
    }
  }

  private void allowNewWorkers() {
    roster.thaw();
    roster.handOver(engine.clock().nowNanos());
  }
}
