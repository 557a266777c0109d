package io.timewheel.spring.internal.bridge;

import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The scheduler as a {@link ScheduledThreadPoolExecutor}, for code that expects one. Everything is
 * passed to the wheel; the pool that this inherits never holds a task or starts a thread.
 */
public final class JdkPoolView extends ScheduledThreadPoolExecutor {
  final SchedulerState state;
  private final BlockingQueue<Runnable> queue;

  public JdkPoolView(SchedulerState state) {
    super(0);
    this.state = state;
    this.queue = new JdkQueueView(state);
  }

  @Override
  public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
    return state.executor().schedule(task, delay, unit);
  }

  @Override
  public <V extends @Nullable Object> ScheduledFuture<V> schedule(
      Callable<V> task, long delay, TimeUnit unit) {
    return state.executor().schedule(task, delay, unit);
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(
      Runnable task, long initialDelay, long period, TimeUnit unit) {
    return state.executor().scheduleAtFixedRate(task, initialDelay, period, unit);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable task, long initialDelay, long delay, TimeUnit unit) {
    return state.executor().scheduleWithFixedDelay(task, initialDelay, delay, unit);
  }

  /**
   * The inherited {@code submit} and {@code invoke} methods end in this one or in {@code schedule}.
   */
  @Override
  public void execute(Runnable task) {
    state.executor().execute(task);
  }

  @Override
  public BlockingQueue<Runnable> getQueue() {
    return queue;
  }

  @Override
  public boolean remove(Runnable task) {
    return queue.remove(task);
  }

  @Override
  public int getActiveCount() {
    return state.executor().getActiveCount();
  }

  @Override
  public long getCompletedTaskCount() {
    return state.executor().getCompletedTaskCount();
  }

  @Override
  public long getTaskCount() {
    return getCompletedTaskCount() + getActiveCount() + state.executor().getQueuedCount();
  }

  @Override
  public int getPoolSize() {
    return state.executor().getPoolSize();
  }

  @Override
  public int getLargestPoolSize() {
    return state.executor().getLargestPoolSize();
  }

  @Override
  public int getCorePoolSize() {
    return state.maxPoolSize();
  }

  @Override
  public void setCorePoolSize(int size) {
    state.scheduler.setPoolSize(size);
  }

  @Override
  public int getMaximumPoolSize() {
    return state.maxPoolSize();
  }

  @Override
  public boolean prestartCoreThread() {
    return false;
  }

  @Override
  public int prestartAllCoreThreads() {
    return 0;
  }

  @Override
  public boolean getRemoveOnCancelPolicy() {
    return true;
  }

  @Override
  public void setContinueExistingPeriodicTasksAfterShutdownPolicy(boolean value) {
    state.scheduler.setContinueExistingPeriodicTasksAfterShutdownPolicy(value);
  }

  @Override
  public boolean getContinueExistingPeriodicTasksAfterShutdownPolicy() {
    return state.executor().getContinueExistingPeriodicTasksAfterShutdownPolicy();
  }

  @Override
  public void setExecuteExistingDelayedTasksAfterShutdownPolicy(boolean value) {
    state.scheduler.setExecuteExistingDelayedTasksAfterShutdownPolicy(value);
  }

  @Override
  public boolean getExecuteExistingDelayedTasksAfterShutdownPolicy() {
    return state.executor().getExecuteExistingDelayedTasksAfterShutdownPolicy();
  }

  @Override
  public void shutdown() {
    state.executor().shutdown();
  }

  @Override
  public List<Runnable> shutdownNow() {
    return state.executor().shutdownNow();
  }

  @Override
  public boolean isShutdown() {
    return state.executor().isShutdown();
  }

  @Override
  public boolean isTerminating() {
    return isShutdown() && !isTerminated();
  }

  @Override
  public boolean isTerminated() {
    return state.executor().isTerminated();
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    return state.executor().awaitTermination(timeout, unit);
  }

  @Override
  public String toString() {
    return state.executor().toString();
  }
}
