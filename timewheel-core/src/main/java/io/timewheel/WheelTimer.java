package io.timewheel;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.internal.stats.Failures;
import io.timewheel.internal.stripe.Admission;
import io.timewheel.internal.stripe.EngineClock;
import io.timewheel.internal.stripe.Stripe;
import io.timewheel.internal.stripe.TimeoutEntry;
import io.timewheel.internal.task.Shutdown;
import io.timewheel.internal.task.TaskContext;
import io.timewheel.internal.task.TaskHooks;
import io.timewheel.internal.worker.Dispatcher;
import io.timewheel.internal.worker.Engine;
import io.timewheel.internal.worker.EngineConfig;
import io.timewheel.internal.worker.ExecutorDispatcher;
import io.timewheel.internal.worker.ThreadPerTask;
import io.timewheel.internal.worker.WorkerPool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A thread-safe timer on a hierarchical timing wheel. Scheduling, cancelling and resetting take
 * constant time however many timers are pending.
 *
 * <p>A task never starts before its deadline. With more than 64 timers pending, it may be held back
 * by up to a tick, to share a wake-up with others. Tasks start in deadline order. Threads start
 * with the first task and keep the JVM alive until {@link #close}.
 *
 * <pre>{@code
 * WheelTimer timer = WheelTimer.builder().build();
 * Timeout idle = timer.schedule(() -> System.out.println("idle"), Duration.ofSeconds(30));
 * idle.reset(30, TimeUnit.SECONDS);
 * }</pre>
 */
public final class WheelTimer implements AutoCloseable {
  /** The shortest tick. An operating system does not sleep more finely than this. */
  static final Duration MIN_TICK = Duration.ofNanos(100_000);

  /** The longest tick. */
  static final Duration MAX_TICK = Duration.ofSeconds(10);

  private static final ExecutorHooks NO_HOOKS = new ExecutorHooks() {};

  final Engine engine;
  private final TaskContext context;

  private WheelTimer(TaskContext context) {
    this.engine = context.engine();
    this.context = context;
  }

  /** Starts the settings for a timer or an executor. All are optional. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Runs a task once, after a delay. Any delay is accepted; one of centuries is never due.
   *
   * @throws RejectedExecutionException if the timer is closed or at its limit
   */
  public Timeout schedule(Runnable task, long delay, TimeUnit unit) {
    requireNonNull(task, "task");
    long nowNanos = engine.clock().nowNanos();
    Stripe stripe = engine.stripeForNewEntry();
    WheelTimeout timeout =
        new WheelTimeout(stripe, task, EngineClock.after(nowNanos, unit.toNanos(delay)));
    Admission admission = timeout.arm(nowNanos);
    if (admission != Admission.ACCEPTED) {
      context.refuseTask(admission, task);
    }
    return timeout;
  }

  /** As {@link #schedule(Runnable, long, TimeUnit)}. */
  public Timeout schedule(Runnable task, Duration delay) {
    return schedule(task, NANOSECONDS.convert(delay), NANOSECONDS);
  }

  /** Creates a new group of timers by key, which shares this timer's threads and limit. */
  public <K> KeyedTimers<K> keyed(String name, Consumer<? super K> onExpiry) {
    return new KeyedTimers<>(context, name, onExpiry);
  }

  /** Creates a new map whose entries expire, which shares this timer's threads and limit. */
  public <K, V> ExpiringMap<K, V> expiringMap(
      String name, BiConsumer<? super K, ? super V> onExpiry) {
    return new ExpiringMap<>(context, name, onExpiry);
  }

  /**
   * Counts the timers in each slot, without visiting any but those of the current tick and of small
   * slots.
   */
  public WheelSnapshot snapshot() {
    return WheelSnapshot.of(engine);
  }

  /**
   * Looks at up to {@code limit} timers in one slot.
   *
   * @param level a name from {@link #snapshot}, or "overflow", which has only slot 0
   * @throws IllegalArgumentException if there is no such level or slot
   */
  public TimerSample sample(String level, int slot, int limit) {
    return TimerSample.of(engine, level, slot, limit);
  }

  /**
   * Refuses new tasks, and cancels and returns those that have not fired. Keyed timers are
   * cancelled but not returned. Does not wait.
   */
  public List<Runnable> stop() {
    List<Runnable> unfired = new ArrayList<>();
    context.shutdown().evictAll(timeout -> unfired.add(timeout.takeTask()));
    return unfired;
  }

  /**
   * Calls {@link #stop}, and then waits for the tasks running on the timer's own threads, unless it
   * is called from one of them. An executor given to the builder is left as it is.
   */
  @Override
  public void close() {
    stop();
    engine.awaitFromOutside();
  }

  /** The settings of a {@link WheelTimer} or a {@link WheelScheduledExecutor}. */
  public static final class Builder {
    private static final int MAX_STRIPES = 64;

    /** Spring's scheduler needs more than this for each task, and a timer here about half. */
    private static final int HEAP_BYTES_PER_TIMER = 100;

    private Duration tick = Duration.ofMillis(1);
    private @Nullable TimeSource timeSource;
    private Consumer<? super Throwable> errorHandler = Failures::log;
    private long maxPending = Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_TIMER;
    private MissedRuns missedRuns = MissedRuns.CATCH_UP;
    private String name = "timewheel";
    private boolean daemon;

    /** A power of two, and more than the processors so that two busy threads seldom share one. */
    int stripes =
        Math.min(
            MAX_STRIPES, 4 * Integer.highestOneBit(Runtime.getRuntime().availableProcessors()));

    private @Nullable Executor executor;
    private @Nullable ThreadFactory threadFactory;
    private int workers = 1;
    private boolean threadPerTask;

    private Builder() {}

    /**
     * The width of a slot, and the most that a task is held back to share a wake-up with others.
     * From 100 microseconds to 10 seconds; the default is 1 millisecond.
     */
    public Builder tick(Duration tick) {
      if (tick.compareTo(MIN_TICK) < 0 || tick.compareTo(MAX_TICK) > 0) {
        throw new IllegalArgumentException("tick must be from 100us to 10s, but is " + tick);
      }
      this.tick = tick;
      return this;
    }

    /**
     * Hands due tasks to an executor instead of the timer's own workers. The driver thread calls
     * it, so it must not block; {@code Runnable::run} runs tasks on the driver thread. A timer
     * fires when it is handed over, and its lateness is measured then.
     */
    public Builder executor(Executor executor) {
      this.executor = requireNonNull(executor, "executor");
      return this;
    }

    /** The most tasks that run at once. The default, one, runs them in deadline order. */
    public Builder workers(int workers) {
      requirePositive("workers", workers);
      this.workers = workers;
      return this;
    }

    /** Makes the worker threads. */
    public Builder threadFactory(ThreadFactory threadFactory) {
      this.threadFactory = requireNonNull(threadFactory, "threadFactory");
      return this;
    }

    /** Gives each run a new thread, up to {@link #workers} at once. Meant for virtual threads. */
    public Builder threadPerTask(boolean threadPerTask) {
      this.threadPerTask = threadPerTask;
      return this;
    }

    /** What the names of the timer's threads start with. The default is "timewheel". */
    public Builder name(String name) {
      this.name = requireNonNull(name, "name");
      return this;
    }

    /** Lets the JVM exit while the timer is open. A {@link #threadFactory} has the last word. */
    public Builder daemon(boolean daemon) {
      this.daemon = daemon;
      return this;
    }

    /**
     * Replaces {@link System#nanoTime()}. The driver still sleeps in real time, except with a
     * {@link ManualTime}, which starts no thread and runs tasks itself.
     */
    public Builder timeSource(TimeSource timeSource) {
      this.timeSource = requireNonNull(timeSource, "timeSource");
      return this;
    }

    /** Receives failures that nobody else would see. The default logs to {@link System.Logger}. */
    public Builder errorHandler(Consumer<? super Throwable> errorHandler) {
      this.errorHandler = requireNonNull(errorHandler, "errorHandler");
      return this;
    }

    /**
     * Refuses new tasks while this many are pending or waiting for a worker. The default is the
     * maximum heap divided by 100 bytes. With several threads scheduling, the count can pass the
     * limit by at most 1%, plus 64, plus one for each series that is running. The next run of a
     * series is never refused. Tasks that capture much data can exhaust the heap below the limit.
     */
    public Builder maxPending(long maxPending) {
      requirePositive("maxPending", maxPending);
      this.maxPending = maxPending;
      return this;
    }

    /** What an executor's fixed-rate tasks do about missed runs. The default is to catch up. */
    public Builder missedRuns(MissedRuns missedRuns) {
      this.missedRuns = requireNonNull(missedRuns, "missedRuns");
      return this;
    }

    /** Builds a timer. */
    public WheelTimer build() {
      return new WheelTimer(newContext(NO_HOOKS));
    }

    /** Builds an executor. It runs its own workers, so {@link #executor} must not be set. */
    public WheelScheduledExecutor buildExecutor() {
      return buildExecutor(NO_HOOKS);
    }

    /** As {@link #buildExecutor()}, for a framework that needs to step in. */
    public WheelScheduledExecutor buildExecutor(ExecutorHooks hooks) {
      if (executor != null) {
        throw new IllegalStateException(
            "A WheelScheduledExecutor runs its own workers: set workers(n), not executor(...)");
      }
      return new WheelScheduledExecutor(
          newContext(requireNonNull(hooks, "hooks")), timeSource == null);
    }

    private TaskContext newContext(ExecutorHooks publicHooks) {
      TaskHooks hooks = new HooksBridge(publicHooks);
      EngineConfig config =
          new EngineConfig(
              name,
              daemon,
              tick.toNanos(),
              timeSource == null ? System::nanoTime : timeSource::nanoTime,
              stripes,
              maxPending,
              errorHandler,
              hooks,
              threadFactory,
              workers);
      Engine engine = new Engine(config, this::newDispatcher);
      return new TaskContext(
          engine, hooks, new Shutdown(engine), missedRuns == MissedRuns.COALESCE, null);
    }

    private Dispatcher newDispatcher(Engine engine) {
      if (timeSource instanceof ManualTime time) {
        return time.newDispatcher(engine);
      }
      if (executor != null) {
        return new ExecutorDispatcher(engine, executor);
      }
      return threadPerTask ? new ThreadPerTask(engine) : new WorkerPool(engine);
    }

    static void requirePositive(String name, long value) {
      if (value <= 0) {
        throw new IllegalArgumentException(name + " must be positive, but is " + value);
      }
    }
  }

  /** The timer behind a {@link Timeout}. */
  private static final class WheelTimeout extends TimeoutEntry implements Timeout {
    WheelTimeout(Stripe stripe, Runnable task, long deadlineNanos) {
      super(stripe, task, deadlineNanos);
    }

    @Override
    public boolean reset(long delay, TimeUnit unit) {
      return moveBy(unit.toNanos(delay));
    }

    @Override
    public String name() {
      Object named = peekTask();
      return named == null ? "(finished)" : NO_HOOKS.nameOf(named);
    }
  }
}
