package io.timewheel;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.internal.engine.Engine;
import io.timewheel.internal.engine.EngineClock;
import io.timewheel.internal.engine.RunState;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A {@link ScheduledExecutorService} on a timing wheel, to use in place of a {@link
 * java.util.concurrent.ScheduledThreadPoolExecutor}. {@link WheelTimer.Builder#buildExecutor()}
 * makes one with other settings than the pool size.
 *
 * <p>A cancelled task is always removed at once. A task may be held back by up to a tick, and new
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
    long nowNanos = nowFor(task);
    return armOnce(
        new TaskFuture<>(this, task, EngineClock.after(nowNanos, unit.toNanos(delay))), nowNanos);
  }

  @Override
  public <V extends @Nullable Object> ScheduledFuture<V> schedule(
      Callable<V> task, long delay, TimeUnit unit) {
    long nowNanos = nowFor(task);
    return armOnce(
        new TaskFuture.Calling<>(this, task, EngineClock.after(nowNanos, unit.toNanos(delay))),
        nowNanos);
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
    Instant first = timetable.first();
    if (first == null) {
      return null;
    }
    Instant wall = clock.instant();
    long nowNanos = nowFor(task);
    long deadlineNanos = EngineClock.after(nowNanos, nanosBetween(wall, first));
    TimetableSeries series =
        followClock
            ? new WallClockSeries(this, task, deadlineNanos, timetable, clock, first)
            : new TimetableSeries(this, task, deadlineNanos, timetable, clock, first);
    series.start(wall, nowNanos);
    return series;
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(
      Runnable task, long initialDelay, long period, TimeUnit unit) {
    long nowNanos = nowFor(task);
    long firstNanos = EngineClock.after(nowNanos, unit.toNanos(initialDelay));
    return new PeriodicSeries.FixedRate(this, task, firstNanos, unit.toNanos(period))
        .start(nowNanos);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable task, long initialDelay, long delay, TimeUnit unit) {
    long nowNanos = nowFor(task);
    long firstNanos = EngineClock.after(nowNanos, unit.toNanos(initialDelay));
    return new PeriodicSeries.FixedDelay(this, task, firstNanos, unit.toNanos(delay))
        .start(nowNanos);
  }

  /** As there is no future to show it, a failure goes to the builder's error handler. */
  @Override
  public void execute(Runnable task) {
    long nowNanos = nowFor(task);
    var unused = armOnce(new TaskFuture.Unobserved(this, task, nowNanos), nowNanos);
  }

  @Override
  public Future<?> submit(Runnable task) {
    return schedule(task, 0, NANOSECONDS);
  }

  @Override
  public <T extends @Nullable Object> Future<T> submit(Runnable task, T result) {
    return submit(Executors.callable(task, result));
  }

  @Override
  public <T extends @Nullable Object> Future<T> submit(Callable<T> task) {
    return schedule(task, 0, NANOSECONDS);
  }

  /** Creates a new group of timers by key, which shares this executor's workers and limit. */
  public <K> KeyedTimers<K> keyed(String name, Consumer<? super K> onExpiry) {
    requireNonNull(onExpiry, "onExpiry");
    return new KeyedTimers<>(newKeyTable(name, (key, value) -> onExpiry.accept(key)));
  }

  /** Creates a new map whose entries expire, which shares this executor's workers and limit. */
  public <K, V> ExpiringMap<K, V> expiringMap(
      String name, BiConsumer<? super K, ? super V> onExpiry) {
    return new ExpiringMap<>(newKeyTable(name, onExpiry));
  }

  /** As {@link WheelTimer#snapshot}. */
  public WheelSnapshot snapshot() {
    return new Inspector(engine).snapshot();
  }

  /** As {@link WheelTimer#sample}. */
  public TimerSample sample(String level, int slot, int limit) {
    return new Inspector(engine).sample(level, slot, limit);
  }

  /** Changes the most tasks that run at once. A surplus worker ends after its current task. */
  public void setPoolSize(int poolSize) {
    WheelTimer.Builder.requirePositive("poolSize", poolSize);
    engine.dispatcher().resize(poolSize);
  }

  /** The number of worker threads that exist. They are started as tasks need them. */
  public int getPoolSize() {
    return engine.dispatcher().workerCount();
  }

  /** The most worker threads that have existed at once. */
  public int getLargestPoolSize() {
    return engine.dispatcher().largestWorkerCount();
  }

  /** The number of workers that have a task. */
  public int getActiveCount() {
    return (int) engine.runners().entries().count();
  }

  /** The number of runs that have ended. */
  public long getCompletedTaskCount() {
    return engine.runners().completedCount();
  }

  /** The number of tasks and keys that are pending or waiting for a worker. */
  public long getQueuedCount() {
    return engine.stripes().limit().pending();
  }

  /**
   * The futures that are pending or waiting for a worker, in no order. It takes time to list many.
   */
  public List<RunnableScheduledFuture<?>> getQueuedTasks() {
    return engine.heldEntries().stream()
        .filter(entry -> entry instanceof TaskFuture<?>)
        .<RunnableScheduledFuture<?>>map(entry -> (TaskFuture<?>) entry)
        .toList();
  }

  /** How long the oldest of the tasks that wait for a worker has been due. Zero if none waits. */
  public Duration getLongestWait() {
    return since(engine.stripes().firstDueNanos());
  }

  /** How long the oldest of the runs in progress has taken so far. Zero if nothing runs. */
  public Duration getLongestRun() {
    return since(engine.runners().oldestStartNanos());
  }

  /**
   * The number of pending and waiting tasks at which new ones are refused, or {@link
   * Long#MAX_VALUE} if only the heap limits them.
   */
  public long getMaxPending() {
    return engine.stripes().limit().maxPending();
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

  /** See {@link #setContinueExistingPeriodicTasksAfterShutdownPolicy}. */
  public boolean getContinueExistingPeriodicTasksAfterShutdownPolicy() {
    return state.periodicAfterShutdown;
  }

  /** See {@link #setExecuteExistingDelayedTasksAfterShutdownPolicy}. */
  public boolean getExecuteExistingDelayedTasksAfterShutdownPolicy() {
    return state.delayedAfterShutdown;
  }

  @Override
  public void shutdown() {
    state.shutDown(RunState.SHUT_DOWN);
  }

  /**
   * The first half of a {@link #shutdown}, for a server that is still finishing requests: tasks are
   * refused, but keys are not. The executor does not terminate until it is shut down in full.
   */
  public void shutdownExceptKeys() {
    state.shutDown(RunState.KEYS_ONLY);
  }

  /** As {@link #shutdown}, but also drops the keys that are not due within the given time. */
  public void shutdown(Duration keysDueWithin) {
    shutdown();
    state.dropKeysDueAfter(NANOSECONDS.convert(keysDueWithin));
  }

  /** Returns the futures that never started, not cancelled, as the JDK's executor does. */
  @Override
  public List<Runnable> shutdownNow() {
    engine.shutDown(RunState.CLOSED);
    List<Runnable> unstarted = new ArrayList<>((int) Math.min(getQueuedCount(), 1 << 30));
    engine.evict(
        entry -> true,
        entry -> {
          if (entry instanceof TaskFuture<?> future) {
            unstarted.add(future);
          } else {
            entry.abandon();
          }
        });
    engine.dispatcher().interruptWorkers();
    return unstarted;
  }

  /** Shuts down, and cancels periodic tasks and those that are not yet due. Does not wait. */
  public void initiateClose() {
    state.shutDown(RunState.CLOSED);
  }

  /**
   * Calls {@link #initiateClose}, and waits for the tasks that are left. If interrupted, or on
   * {@link ManualTime}, it calls {@link #shutdownNow}, cancels what that returns and waits no
   * longer.
   */
  @Override
  public void close() {
    initiateClose();
    boolean canWait = engine.dispatcher().runsByItself();
    if (canWait) {
      engine.awaitFromOutside();
    }
    if (!canWait || Thread.currentThread().isInterrupted()) {
      shutdownNow().forEach(task -> ((Future<?>) task).cancel(false));
    }
  }

  @Override
  public boolean isShutdown() {
    return engine.lifecycle().hasReached(RunState.KEYS_ONLY);
  }

  @Override
  public boolean isTerminated() {
    return engine.threads().isTerminated();
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    return engine.threads().awaitTermination(timeout, unit);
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

  private long nowFor(Object task) {
    requireNonNull(task, "task");

    return engine.clock().nowNanos();
  }

  private <V extends @Nullable Object> TaskFuture<V> armOnce(TaskFuture<V> future, long nowNanos) {
    TracingAgents.attachCallersTrace(future);
    return future.start(nowNanos);
  }

  private <K, V> KeyTable<K, V> newKeyTable(
      String name, BiConsumer<? super K, ? super V> onExpiry) {
    return new KeyTable<>(engine, state.hooks, failureHandler, name, onExpiry);
  }

  private Duration since(long nanos) {
    return Duration.ofNanos(Math.max(0, engine.clock().nowNanos() - nanos));
  }

  private void reapplyShutdown() {
    if (isShutdown()) {
      state.shutDown(RunState.KEYS_ONLY); // The first state of shutdown, so it stays where it is.
    }
  }
}
