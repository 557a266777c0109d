package io.timewheel;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.internal.stripe.EngineClock;
import io.timewheel.internal.task.Instants;
import io.timewheel.internal.task.PeriodicSeries;
import io.timewheel.internal.task.Shutdown;
import io.timewheel.internal.task.TaskContext;
import io.timewheel.internal.task.TaskFuture;
import io.timewheel.internal.task.TimetableSeries;
import io.timewheel.internal.task.WallClockSeries;
import io.timewheel.internal.task.WallClockWatch;
import io.timewheel.internal.wheel.Node;
import io.timewheel.internal.worker.Engine;
import io.timewheel.internal.worker.RunState;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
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
 * <p>A cancelled task is always removed at once. With more than 64 timers pending, a task may be
 * held back by up to a tick. New ones are refused at the {@linkplain WheelTimer.Builder#maxPending
 * limit}.
 */
public final class WheelScheduledExecutor extends AbstractExecutorService
    implements ScheduledExecutorService, AutoCloseable {
  final Engine engine;
  private final TaskContext context;
  private final Shutdown shutdown;
  private final WallClockWatch wallClocks;
  private final Instants instants;

  /** Creates an executor with a tick of one millisecond and up to {@code poolSize} workers. */
  public WheelScheduledExecutor(int poolSize) {
    this(WheelTimer.builder().workers(poolSize).buildExecutor());
  }

  WheelScheduledExecutor(TaskContext context, boolean onSystemTime) {
    this(
        context,
        new WallClockWatch(context.engine()),
        new Instants(context.engine().clock(), onSystemTime));
  }

  private WheelScheduledExecutor(WheelScheduledExecutor built) {
    this(built.context, built.wallClocks, built.instants);
  }

  private WheelScheduledExecutor(
      TaskContext context, WallClockWatch wallClocks, Instants instants) {
    this.engine = context.engine();
    this.context = context;
    this.shutdown = context.shutdown();
    this.wallClocks = wallClocks;
    this.instants = instants;
  }

  /**
   * A view of this executor whose tasks' exceptions go to a handler first. It shares everything
   * else, shutdown included, and costs no wrapper for each task.
   */
  public WheelScheduledExecutor handling(FailureHandler handler) {
    requireNonNull(handler, "handler");
    return new WheelScheduledExecutor(context.with(handler::handle), wallClocks, instants);
  }

  @Override
  public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
    long nowNanos = nowFor(task);
    long deadlineNanos = EngineClock.after(nowNanos, unit.toNanos(delay));
    return new TaskFuture<>(context, task, deadlineNanos).startInCallersTrace(nowNanos);
  }

  /** Runs a task once, after the delay from what the clock shows now to the given time. */
  public ScheduledFuture<?> schedule(Runnable task, Instant time, Clock clock) {
    requireNonNull(task, "task");
    Instant wall = clock.instant();
    long delayNanos = nanosBetween(wall, time);
    long nowNanos =
        delayNanos > 0 ? instants.engineNanosAt(wall, clock) : engine.clock().nowNanos();
    long deadlineNanos = EngineClock.after(nowNanos, delayNanos);
    return new TaskFuture<>(context, task, deadlineNanos).startInCallersTrace(nowNanos);
  }

  @Override
  public <V extends @Nullable Object> ScheduledFuture<V> schedule(
      Callable<V> task, long delay, TimeUnit unit) {
    long nowNanos = nowFor(task);
    long deadlineNanos = EngineClock.after(nowNanos, unit.toNanos(delay));
    return new TaskFuture.Calling<>(context, task, deadlineNanos).startInCallersTrace(nowNanos);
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
            ? new WallClockSeries(
                context, task, deadlineNanos, timetable::next, clock, first, wallClocks)
            : new TimetableSeries(context, task, deadlineNanos, timetable::next, clock, first);
    series.start(wall, nowNanos);
    return series;
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(
      Runnable task, long initialDelay, long period, TimeUnit unit) {
    long nowNanos = nowFor(task);
    long firstNanos = EngineClock.after(nowNanos, unit.toNanos(initialDelay));
    return new PeriodicSeries.FixedRate(context, task, firstNanos, unit.toNanos(period))
        .start(nowNanos);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable task, long initialDelay, long delay, TimeUnit unit) {
    long nowNanos = nowFor(task);
    long firstNanos = EngineClock.after(nowNanos, unit.toNanos(initialDelay));
    return new PeriodicSeries.FixedDelay(context, task, firstNanos, unit.toNanos(delay))
        .start(nowNanos);
  }

  /** As there is no future to show it, a failure goes to the builder's error handler. */
  @Override
  public void execute(Runnable task) {
    long nowNanos = nowFor(task);
    var unused = new TaskFuture.Unobserved(context, task, nowNanos).startInCallersTrace(nowNanos);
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
    return new KeyedTimers<>(context, name, onExpiry);
  }

  /** Creates a new map whose entries expire, which shares this executor's workers and limit. */
  public <K, V> ExpiringMap<K, V> expiringMap(
      String name, BiConsumer<? super K, ? super V> onExpiry) {
    return new ExpiringMap<>(context, name, onExpiry);
  }

  /** As {@link WheelTimer#snapshot}. */
  public WheelSnapshot snapshot() {
    return WheelSnapshot.of(engine);
  }

  /** As {@link WheelTimer#sample}. */
  public TimerSample sample(String level, int slot, int limit) {
    return TimerSample.of(engine, level, slot, limit);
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
    return engine.runners().entries().size();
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
    List<RunnableScheduledFuture<?>> futures = new ArrayList<>();
    Consumer<Node> collect =
        node -> {
          if (node instanceof TaskFuture<?> future) {
            futures.add(future);
          }
        };
    engine.stripes().inspect(wheel -> wheel.forEach(collect));
    return Collections.unmodifiableList(futures);
  }

  /** How long the oldest of the tasks that wait for a worker has been due. Zero if none waits. */
  public Duration getLongestWait() {
    return since(engine.stripes().firstDueNanos());
  }

  /** How long the oldest of the runs in progress has taken so far. Zero if nothing runs. */
  public Duration getLongestRun() {
    return since(engine.runners().oldestStartNanos());
  }

  /** The number of pending and waiting tasks at which new ones are refused. */
  public long getMaxPending() {
    return engine.stripes().limit().maxPending();
  }

  /** Whether periodic tasks go on after {@link #shutdown}. By default they are cancelled. */
  public void setContinueExistingPeriodicTasksAfterShutdownPolicy(boolean value) {
    shutdown.setKeepsPeriodic(value);
  }

  /** Whether tasks that are not yet due still run after {@link #shutdown}. By default they do. */
  public void setExecuteExistingDelayedTasksAfterShutdownPolicy(boolean value) {
    shutdown.setKeepsDelayed(value);
  }

  /** See {@link #setContinueExistingPeriodicTasksAfterShutdownPolicy}. */
  public boolean getContinueExistingPeriodicTasksAfterShutdownPolicy() {
    return shutdown.keepsPeriodic();
  }

  /** See {@link #setExecuteExistingDelayedTasksAfterShutdownPolicy}. */
  public boolean getExecuteExistingDelayedTasksAfterShutdownPolicy() {
    return shutdown.keepsDelayed();
  }

  @Override
  public void shutdown() {
    shutdown.advanceTo(RunState.SHUT_DOWN);
  }

  /**
   * The first half of a {@link #shutdown}, for a server that is still finishing requests: tasks are
   * refused, but keys are not. The executor does not terminate until it is shut down in full.
   */
  public void shutdownExceptKeys() {
    shutdown.advanceTo(RunState.KEYS_ONLY);
  }

  /** As {@link #shutdown}, but also drops the keys that are not due within the given time. */
  public void shutdown(Duration keysDueWithin) {
    shutdown();
    shutdown.dropKeysDueAfter(NANOSECONDS.convert(keysDueWithin));
  }

  /** Returns the futures that never started, not cancelled, as the JDK's executor does. */
  @Override
  public List<Runnable> shutdownNow() {
    List<Runnable> unstarted = new ArrayList<>((int) Math.min(getQueuedCount(), 1 << 30));
    shutdown.evictAll(future -> unstarted.add((TaskFuture<?>) future));
    engine.dispatcher().interruptWorkers();
    return unstarted;
  }

  /** Shuts down, and cancels periodic tasks and those that are not yet due. Does not wait. */
  public void initiateClose() {
    shutdown.advanceTo(RunState.CLOSED);
  }

  /**
   * Calls {@link #initiateClose}, and waits for the tasks that are left. If interrupted, or on
   * {@link ManualTime}, it calls {@link #shutdownNow}, cancels what that returns and waits no
   * longer. When Spring destroys this executor as a bean, it cancels the same tasks but does not
   * wait.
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
    return shutdown.hasBegun();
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
    return Instants.nanosBetween(from, to);
  }

  private long nowFor(Object task) {
    requireNonNull(task, "task");
    return engine.clock().nowNanos();
  }

  private Duration since(long nanos) {
    return Duration.ofNanos(Math.max(0, engine.clock().nowNanos() - nanos));
  }
}
