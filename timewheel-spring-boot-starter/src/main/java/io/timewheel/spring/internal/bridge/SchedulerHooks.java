package io.timewheel.spring.internal.bridge;

import static java.util.concurrent.TimeUnit.MINUTES;

import io.timewheel.ExecutorHooks;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.Log;
import org.springframework.core.task.TaskRejectedException;

/**
 * Words the executor's refusals, task names and warnings for a Spring application. The scheduler's
 * subclass adds the callbacks around each task, which need its protected methods.
 */
public abstract class SchedulerHooks implements ExecutorHooks {
  private final SchedulerState state;
  private final RejectedExecutionHandler rejectionHandler;
  private final Log logger;
  private final AtomicLong nextWarningNanos = new AtomicLong(System.nanoTime());

  protected SchedulerHooks(
      SchedulerState state, RejectedExecutionHandler rejectionHandler, Log logger) {
    this.state = state;
    this.rejectionHandler = rejectionHandler;
    this.logger = logger;
  }

  /**
   * Also logs the refusal, at most once a minute, since the caller may swallow it. The rejection
   * handler is not asked: it could drop the task, or run it before its time.
   */
  @Override
  public RejectedExecutionException overLimit(long maxPending) {
    String message =
        "Task refused: the limit of "
            + maxPending
            + " pending tasks is reached. Cancel timers that are no longer needed, or raise timewheel.max-pending (by default, one task for each 100 bytes of the maximum heap)";
    long nowNanos = System.nanoTime();
    long dueNanos = nextWarningNanos.get();
    if (nowNanos - dueNanos >= 0
        && nextWarningNanos.compareAndSet(dueNanos, nowNanos + MINUTES.toNanos(1))) {
      logger.warn(message);
    }
    return new TaskRejectedException(message);
  }

  /** The JDK's handlers need a pool to look at, so they are shown one that is shut down too. */
  @Override
  public void afterShutdown(Runnable task) {
    ThreadPoolExecutor shutDownPool = new ScheduledThreadPoolExecutor(0);
    shutDownPool.shutdown();
    try {
      rejectionHandler.rejectedExecution(task, shutDownPool);
    } catch (RejectedExecutionException refusal) {
      throw new TaskRejectedException(state.executor(), task, refusal);
    }
  }

  @Override
  public RejectedExecutionException keyAfterShutdown() {
    return new TaskRejectedException("Key refused: the scheduler has been shut down");
  }

  @Override
  public String nameOf(Object task) {
    if (task instanceof NamedTask named) {
      return named.name();
    }
    Object inner = ScheduledMethods.unwrap(task);
    return ScheduledMethods.isMethod(inner) ? inner.toString() : ExecutorHooks.super.nameOf(inner);
  }

  @Override
  public void backlog(long waiting, Duration longestWait, List<String> running) {
    logger.warn(
        String.format(
            "%d due task(s) have waited up to %d s for a worker, behind %s. To run more than %d at "
                + "once, raise spring.task.scheduling.pool.size (with virtual threads, "
                + "spring.task.scheduling.simple.concurrency-limit).",
            waiting,
            longestWait.toSeconds(),
            LogText.oneLine(running.toString()),
            state.maxPoolSize()));
  }
}
