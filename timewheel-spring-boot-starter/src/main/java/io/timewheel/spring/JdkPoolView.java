package io.timewheel.spring;

import io.timewheel.WheelScheduledExecutor;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A {@link TimeWheelScheduler} in the type of the JDK's pool, for code that expects one. Everything
 * is passed to the wheel; the pool that this inherits never holds a task or starts a thread.
 */
final class JdkPoolView extends ScheduledThreadPoolExecutor {
  private final TimeWheelScheduler scheduler;
  private final Supplier<WheelScheduledExecutor> executor;
  private final BlockingQueue<Runnable> queue;

  /** The supplier gives the scheduler's current executor, without counting as a use of it. */
  JdkPoolView(TimeWheelScheduler scheduler, Supplier<WheelScheduledExecutor> executor) {
    super(0);
    this.scheduler = scheduler;
    this.executor = executor;
    this.queue = new JdkQueueView(executor);
  }

  @Override
  public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
    return executor.get().schedule(task, delay, unit);
  }

  @Override
  public <V extends @Nullable Object> ScheduledFuture<V> schedule(
      Callable<V> task, long delay, TimeUnit unit) {
    return executor.get().schedule(task, delay, unit);
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(
      Runnable task, long initialDelay, long period, TimeUnit unit) {
    return executor.get().scheduleAtFixedRate(task, initialDelay, period, unit);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable task, long initialDelay, long delay, TimeUnit unit) {
    return executor.get().scheduleWithFixedDelay(task, initialDelay, delay, unit);
  }

  /**
   * The inherited {@code submit} and {@code invoke} methods end in this one or in {@code schedule}.
   */
  @Override
  public void execute(Runnable task) {
    executor.get().execute(task);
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
    return executor.get().getActiveCount();
  }

  @Override
  public long getCompletedTaskCount() {
    return executor.get().getCompletedTaskCount();
  }

  @Override
  public long getTaskCount() {
    return getCompletedTaskCount() + getActiveCount() + executor.get().getQueuedCount();
  }

  @Override
  public int getPoolSize() {
    return executor.get().getPoolSize();
  }

  @Override
  public int getLargestPoolSize() {
    return executor.get().getLargestPoolSize();
  }

  @Override
  public int getCorePoolSize() {
    return scheduler.getMaxPoolSize();
  }

  @Override
  public void setCorePoolSize(int size) {
    scheduler.setPoolSize(size);
  }

  @Override
  public int getMaximumPoolSize() {
    return scheduler.getMaxPoolSize();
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
    scheduler.setContinueExistingPeriodicTasksAfterShutdownPolicy(value);
  }

  @Override
  public boolean getContinueExistingPeriodicTasksAfterShutdownPolicy() {
    return executor.get().getContinueExistingPeriodicTasksAfterShutdownPolicy();
  }

  @Override
  public void setExecuteExistingDelayedTasksAfterShutdownPolicy(boolean value) {
    scheduler.setExecuteExistingDelayedTasksAfterShutdownPolicy(value);
  }

  @Override
  public boolean getExecuteExistingDelayedTasksAfterShutdownPolicy() {
    return executor.get().getExecuteExistingDelayedTasksAfterShutdownPolicy();
  }

  @Override
  public void shutdown() {
    executor.get().shutdown();
  }

  @Override
  public List<Runnable> shutdownNow() {
    return executor.get().shutdownNow();
  }

  @Override
  public boolean isShutdown() {
    return executor.get().isShutdown();
  }

  @Override
  public boolean isTerminating() {
    return isShutdown() && !isTerminated();
  }

  @Override
  public boolean isTerminated() {
    return executor.get().isTerminated();
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    return executor.get().awaitTermination(timeout, unit);
  }

  @Override
  public String toString() {
    return executor.get().toString();
  }
}
