package io.timewheel;

import static java.util.Objects.requireNonNull;

import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A {@link ScheduledExecutorService} on a timing wheel, to use in place of a {@link
 * java.util.concurrent.ScheduledThreadPoolExecutor}. {@link WheelTimer.Builder#buildExecutor()}
 * makes one with other settings than the pool size.
 *
 * <p>A cancelled task is always removed at once. Delayed tasks start up to one tick late, and new
 * ones are refused at the {@linkplain WheelTimer.Builder#maxPending limit}.
 */
public final class WheelScheduledExecutor extends AbstractExecutorService
    implements ScheduledExecutorService, AutoCloseable {
  private static final long MAX_SECONDS = Long.MAX_VALUE / 1_000_000_000 - 1;

  final ExecutorState state;
  final Engine engine;
  final @Nullable FailureHandler failureHandler;

  /** Creates an executor with a tick of one millisecond and up to {@code poolSize} workers. */
  public WheelScheduledExecutor(int poolSize) {
    this(WheelTimer.builder().workers(poolSize).buildExecutor().state, null);
  }

  WheelScheduledExecutor(ExecutorState state, @Nullable FailureHandler failureHandler) {
    this.state = state;
    this.engine = state.engine;
    this.failureHandler = failureHandler;
  }

  /**
   * A view of this executor whose tasks' exceptions go to a handler first. It shares everything
   * else, shutdown included, and costs no wrapper for each task.
   */
  public WheelScheduledExecutor handling(FailureHandler handler) {
    return new WheelScheduledExecutor(state, requireNonNull(handler, "handler"));
  }

  @Override
  public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
    return once(task, false, unit.toNanos(delay));
  }

  @Override
  public <V extends @Nullable Object> ScheduledFuture<V> schedule(
      Callable<V> task, long delay, TimeUnit unit) {
    return once(task, true, unit.toNanos(delay));
  }

  /**
   * Runs a task at the times of a timetable, one run at a time. Cancelling the future ends the
   * series; its {@code get} waits for the next run.
   *
   * @param followClock true to keep to the clock when it is set back or forward: a run is then
   *     never before its time, and within a minute of it. False to turn each time into a delay.
   * @return null if the timetable has no first time
   */
  public @Nullable ScheduledFuture<?> schedule(
      Runnable task, Timetable timetable, Clock clock, boolean followClock) {
    requireNonNull(task, "task");
    TimetableSeries series = new TimetableSeries(this, timetable, clock, followClock);
    return series.start(task) ? series : null;
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(
      Runnable task, long initialDelay, long period, TimeUnit unit) {
    return periodic(task, unit.toNanos(initialDelay), unit.toNanos(period), true);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable task, long initialDelay, long delay, TimeUnit unit) {
    return periodic(task, unit.toNanos(initialDelay), unit.toNanos(delay), false);
  }

  @Override
  public void execute(Runnable task) {
    var unused = submit(task);
  }

  @Override
  public Future<?> submit(Runnable task) {
    return once(task, false, 0);
  }

  @Override
  public <T extends @Nullable Object> Future<T> submit(Runnable task, T result) {
    return submit(Executors.callable(task, result));
  }

  @Override
  public <T extends @Nullable Object> Future<T> submit(Callable<T> task) {
    return once(task, true, 0);
  }

  /** Creates a new group of timers by key, which shares this executor's workers and limit. */
  public <K> KeyedTimers<K> keyed(String name, Consumer<? super K> onExpiry) {
    return new KeyedTimers<>(engine, name, onExpiry, failureHandler);
  }

  /** As {@link WheelTimer#snapshot}. */
  public WheelSnapshot snapshot() {
    return engine.inspector.snapshot();
  }

  /** As {@link WheelTimer#sample}. */
  public TimerSample sample(String level, int slot, int limit) {
    return engine.inspector.sample(level, slot, limit);
  }

  /** Changes the most tasks that run at once. A surplus worker ends after its current task. */
  public void setPoolSize(int poolSize) {
    WheelTimer.Builder.requirePositive("poolSize", poolSize);
    if (engine.dispatcher instanceof WorkerPool pool) {
      pool.resize(poolSize);
    }
  }

  /** The number of worker threads that exist. They are started as tasks need them. */
  public int getPoolSize() {
    return engine.dispatcher instanceof WorkerPool pool ? pool.size() : 0;
  }

  /** The number of workers that have a task. */
  public int getActiveCount() {
    return engine.dispatcher instanceof WorkerPool pool ? pool.activeCount() : 0;
  }

  /** The number of runs that have ended. */
  public long getCompletedTaskCount() {
    return engine.dispatcher instanceof WorkerPool pool
        ? pool.completedCount()
        : snapshot().totals().fired();
  }

  /** The number of pending and waiting tasks at which new ones are refused. */
  public long getMaxPending() {
    return engine.limit.maxPending;
  }

  /** Whether periodic tasks go on after {@link #shutdown}. By default they are cancelled. */
  public void setContinueExistingPeriodicTasksAfterShutdownPolicy(boolean value) {
    state.periodicAfterShutdown = value;
    reapplyShutdown();
  }

  /** Whether tasks that are not yet due still run after {@link #shutdown}. By default they do. */
  public void setExecuteExistingDelayedTasksAfterShutdownPolicy(boolean value) {
    state.delayedAfterShutdown = value;
    reapplyShutdown();
  }

  @Override
  public void shutdown() {
    state.shutdown(state.delayedAfterShutdown);
  }

  /** Returns the futures that never started, not cancelled, as the JDK's executor does. */
  @Override
  public List<Runnable> shutdownNow() {
    state.stopped = true;
    List<Runnable> unstarted = new ArrayList<>();
    engine.shutdown();
    engine.evict(
        entry -> true,
        (entry, task) -> {
          if (entry instanceof TaskFuture<?> future) {
            unstarted.add(future);
          } else {
            entry.abandoned();
          }
        });
    if (engine.dispatcher instanceof WorkerPool pool) {
      pool.interruptWorkers();
    }
    return unstarted;
  }

  /**
   * Shuts down, cancels periodic tasks and those that are not yet due, and waits for the rest. If
   * interrupted, or on {@link ManualTime}, it calls {@link #shutdownNow}, cancels what that returns
   * and waits no longer.
   */
  @Override
  public void close() {
    state.stopped = true;
    state.shutdown(false);
    boolean manual = engine.dispatcher instanceof ManualDispatcher;
    if (!manual) {
      engine.threads.awaitFromOutside();
    }
    if (manual || Thread.currentThread().isInterrupted()) {
      shutdownNow().forEach(task -> ((Future<?>) task).cancel(false));
    }
  }

  @Override
  public boolean isShutdown() {
    return engine.isShutdown();
  }

  @Override
  public boolean isTerminated() {
    return engine.threads.isTerminated();
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    return engine.threads.await(timeout, unit);
  }

  @Override
  public String toString() {
    return "WheelScheduledExecutor[" + (isShutdown() ? "shut down" : "running") + "]";
  }

  /** The nanoseconds from one instant to another, saturating, with nothing allocated. */
  public static long nanosBetween(Instant from, Instant to) {
    long seconds = to.getEpochSecond() - from.getEpochSecond();
    if (Math.abs(seconds) > MAX_SECONDS) {
      return seconds > 0 ? Long.MAX_VALUE : Long.MIN_VALUE;
    }
    return seconds * 1_000_000_000 + (to.getNano() - from.getNano());
  }

  private <V extends @Nullable Object> TaskFuture<V> once(
      Object task, boolean callable, long delay) {
    requireNonNull(task, "task");
    TaskFuture<V> future = new TaskFuture<>(this, task, callable, engine.deadlineAfter(delay));
    future.arm(delay <= 0, true);
    return future;
  }

  private ScheduledFuture<?> periodic(Runnable task, long delay, long period, boolean fixedRate) {
    requireNonNull(task, "task");
    WheelTimer.Builder.requirePositive(fixedRate ? "The period in ns" : "The delay in ns", period);
    var future = new PeriodicFuture(this, task, engine.deadlineAfter(delay), period, fixedRate);
    future.arm(delay <= 0, true);
    return future;
  }

  private void reapplyShutdown() {
    if (isShutdown()) {
      shutdown();
    }
  }
}
