package io.timewheel.spring;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.ExpiringMap;
import io.timewheel.KeyedTimers;
import io.timewheel.ManualTime;
import io.timewheel.MissedRuns;
import io.timewheel.WheelScheduledExecutor;
import io.timewheel.WheelSnapshot;
import io.timewheel.WheelTimer;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.EmbeddedValueResolverAware;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.Assert;
import org.springframework.util.ErrorHandler;
import org.springframework.util.StringValueResolver;

/**
 * A {@link ThreadPoolTaskScheduler} whose timers live in a hierarchical timing wheel. The starter
 * registers one as {@code taskScheduler}; to make one by hand, call the setters and then {@link
 * #initialize()}.
 *
 * <p>Tasks never start early, and are held back by at most one {@linkplain #setTick tick}, to share
 * a wake-up with others. Cancelled tasks are always removed at once, and new ones are refused at
 * {@linkplain #setMaxPending a limit}.
 */
@SuppressWarnings({
  "serial", // Serializable through Spring's thread factory, but never serialised.
  "this-escape" // The parts that are given the scheduler only use it later.
})
public class TimeWheelScheduler extends ThreadPoolTaskScheduler
    implements EmbeddedValueResolverAware {
  private final WheelTimer.Builder builder = WheelTimer.builder();
  private final JobHost jobHost = new JobHost(this::executors, this::getClock);
  private final SeriesStarter series = new SeriesStarter(jobHost);
  private final JdkPoolView jdkPoolView = new JdkPoolView(this, () -> executors().plain);

  /** The size of each group of keys, by its name. */
  private final Map<String, IntSupplier> keyedGroups = new ConcurrentHashMap<>();

  private volatile @Nullable ExecutorViews executors;
  private volatile @Nullable TaskDecorator taskDecorator;
  private volatile int maxPoolSize = 1;

  /**
   * Whether someone may hold the executor, a job or a keyed group, so that it cannot be replaced.
   */
  private volatile boolean handedOut;

  private WheelSettings settings = WheelSettings.NONE;
  private @Nullable ErrorHandler errorHandler;
  private boolean periodicAfterShutdown;
  private boolean delayedAfterShutdown = true;
  private volatile boolean waitsOnShutdown;
  private volatile Duration awaitTermination = Duration.ZERO;

  /** Creates a scheduler with one worker and a tick of one millisecond. */
  public TimeWheelScheduler() {}

  /**
   * Sets the width of a slot, which is the most that a task is held back to share a wake-up with
   * others. From 100 microseconds to 10 seconds; the default is 1 millisecond.
   */
  public void setTick(Duration tick) {
    reconfigure("tick", () -> set(new WheelSettings(requireNonNull(tick), null, null)));
  }

  /**
   * Sets the number of pending and waiting tasks at which new ones get a {@link
   * TaskRejectedException}. The default is the maximum heap divided by 100 bytes.
   */
  public void setMaxPending(long maxPending) {
    reconfigure("maxPending", () -> set(new WheelSettings(null, maxPending, null)));
  }

  /** Sets what fixed-rate tasks do about missed runs. The default is to catch up. */
  public void setMissedRuns(MissedRuns missedRuns) {
    reconfigure("missedRuns", () -> set(new WheelSettings(null, null, requireNonNull(missedRuns))));
  }

  /** Sets those of the three that are not null and have not been set. The starter calls this. */
  public synchronized void setDefaults(
      @Nullable Duration tick, @Nullable Long maxPending, @Nullable MissedRuns missedRuns) {
    WheelSettings merged = settings.or(new WheelSettings(tick, maxPending, missedRuns));
    if (!merged.equals(settings)) {
      reconfigure("defaults", () -> set(merged));
    }
  }

  /**
   * Gives each run a new thread, with the pool size as the limit on how many run at once. Meant to
   * go with {@link #setVirtualThreads}.
   */
  public void setThreadPerTask(boolean threadPerTask) {
    reconfigure("threadPerTask", () -> builder.threadPerTask(threadPerTask));
  }

  /** For tests: takes time and the {@link Clock} from {@code time}, which then runs the tasks. */
  public void setManualTime(ManualTime time) {
    reconfigure("manualTime", () -> builder.timeSource(time));
    setClock(time.clock());
    jobHost.setManualTime(time);
  }

  @Override
  public void setApplicationContext(ApplicationContext context) {
    super.setApplicationContext(context);
    series.jobs.setDeclaredMethods(() -> ScheduledMethods.allIn(context));
  }

  /** Called by Spring. It fills in the placeholders of {@link JobOptions}. */
  @Override
  public void setEmbeddedValueResolver(StringValueResolver resolver) {
    series.jobs.setPlaceholders(resolver);
  }

  /**
   * Creates a job, or replaces the task and trigger of the one with this name, in one step. A
   * replaced job keeps its counts and any pause, and its times if the cron or interval is the same.
   * A job stays until it is cancelled.
   *
   * @param name one line of at most 200 characters, which the endpoint and the log show
   * @throws TaskRejectedException if the scheduler is shut down or at its limit; nothing changes
   */
  public Job job(String name, Runnable task, Trigger trigger) {
    handedOut = true;
    return series.jobs.put(name, task, trigger);
  }

  /** The jobs in order of name: {@code @Scheduled} methods, and those made by {@link #job}. */
  public List<Job> getJobs() {
    return series.jobs.list();
  }

  /** The job with this name, if there is one. */
  public Optional<Job> findJob(String name) {
    return series.jobs.find(name);
  }

  /**
   * Creates a group of timers by key. The handler runs on this scheduler's workers, under its error
   * handler, pause and limit.
   *
   * @param name what the endpoint and the log call the group; unique within this scheduler
   */
  public <K> KeyedTimers<K> keyed(String name, Consumer<? super K> onExpiry) {
    KeyedTimers<K> group = executorForKeys(name).keyed(name, onExpiry);
    register(name, group::size);
    return group;
  }

  /** As {@link #keyed}, for keys that carry values. Maps and groups share one set of names. */
  public <K, V> ExpiringMap<K, V> expiringMap(
      String name, BiConsumer<? super K, ? super V> onExpiry) {
    ExpiringMap<K, V> map = executorForKeys(name).expiringMap(name, onExpiry);
    register(name, map::size);
    return map;
  }

  /** The number of pending keys in each {@linkplain #keyed group} and map, by name. */
  public Map<String, Integer> getKeyedSizes() {
    Map<String, Integer> sizes = new TreeMap<>();
    keyedGroups.forEach((name, size) -> sizes.put(name, size.getAsInt()));
    return sizes;
  }

  /** Once the scheduler is in use, and until shutdown, calling this again does nothing. */
  @Override
  public synchronized void initialize() {
    if (!isInUse()) {
      keyedGroups.clear();
      handedOut = false;
      super.initialize();
    }
  }

  @Override
  protected synchronized ScheduledExecutorService createExecutor(
      int poolSize, ThreadFactory threadFactory, RejectedExecutionHandler rejectionHandler) {
    WheelScheduledExecutor executor =
        builder
            .workers(poolSize)
            .threadFactory(threadFactory)
            .name(getThreadNamePrefix() + "timewheel")
            .daemon(isDaemon())
            .errorHandler(failure -> logger.error("Unexpected error in the scheduler", failure))
            .buildExecutor(new SchedulerHooks(this, rejectionHandler, logger));
    executor.setContinueExistingPeriodicTasksAfterShutdownPolicy(periodicAfterShutdown);
    executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(delayedAfterShutdown);
    executors = new ExecutorViews(executor, errorHandler);
    return executor;
  }

  /** The executor underneath, which also gives a {@link WheelSnapshot}. */
  @Override
  public WheelScheduledExecutor getScheduledExecutor() {
    handedOut = true;
    return executors().plain;
  }

  /**
   * A live view of the wheel in the JDK's type, for code that expects one, such as Micrometer's
   * {@code ExecutorServiceMetrics}. Tasks given to it run on the wheel.
   */
  @Override
  public ScheduledThreadPoolExecutor getScheduledThreadPoolExecutor() {
    var unused = executors();
    return jdkPoolView;
  }

  @Override
  public synchronized void setPoolSize(int poolSize) {
    super.setPoolSize(poolSize);
    maxPoolSize = poolSize;
    ifInitialized(executor -> executor.setPoolSize(poolSize));
  }

  /** The value of {@link #setPoolSize}, as opposed to the number of threads started so far. */
  public int getMaxPoolSize() {
    return maxPoolSize;
  }

  @Override
  public int getPoolSize() {
    return executors == null ? maxPoolSize : executors().plain.getPoolSize();
  }

  @Override
  public int getActiveCount() {
    return executors == null ? 0 : executors().plain.getActiveCount();
  }

  /** Always true, whatever was set. */
  @Override
  @SuppressWarnings("deprecation")
  public boolean isRemoveOnCancelPolicy() {
    return true;
  }

  @Override
  public synchronized void setContinueExistingPeriodicTasksAfterShutdownPolicy(boolean flag) {
    periodicAfterShutdown = flag;
    ifInitialized(executor -> executor.setContinueExistingPeriodicTasksAfterShutdownPolicy(flag));
  }

  @Override
  public synchronized void setExecuteExistingDelayedTasksAfterShutdownPolicy(boolean flag) {
    delayedAfterShutdown = flag;
    ifInitialized(executor -> executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(flag));
  }

  @Override
  public void setWaitForTasksToCompleteOnShutdown(boolean flag) {
    super.setWaitForTasksToCompleteOnShutdown(flag);
    waitsOnShutdown = flag;
  }

  @Override
  public void setAwaitTerminationSeconds(int seconds) {
    setAwaitTerminationMillis(seconds * 1000L);
  }

  @Override
  public void setAwaitTerminationMillis(long millis) {
    super.setAwaitTerminationMillis(millis);
    awaitTermination = Duration.ofMillis(millis);
  }

  /**
   * The context has begun to close. Requests may still be in flight, so keys are still accepted.
   */
  @Override
  protected void initiateEarlyShutdown() {
    ifInitialized(WheelScheduledExecutor::shutdownExceptKeys);
  }

  /** Cancels the jobs. When waiting for tasks, drops the keys due after the time allowed for it. */
  @Override
  public void shutdown() {
    series.jobs.shutDown();
    if (waitsOnShutdown) {
      ifInitialized(executor -> executor.shutdown(awaitTermination));
    }
    super.shutdown();
  }

  @Override
  public void setTaskDecorator(TaskDecorator taskDecorator) {
    this.taskDecorator = taskDecorator;
  }

  @Override
  public synchronized void setErrorHandler(ErrorHandler errorHandler) {
    super.setErrorHandler(errorHandler);
    this.errorHandler = errorHandler;
    ifInitialized(executor -> executors = new ExecutorViews(executor, errorHandler));
  }

  @Override
  public void execute(Runnable task) {
    executors().forOneRunOf(task).execute(task);
  }

  @Override
  public Future<?> submit(Runnable task) {
    return executors().forOneRunOf(task).submit(task);
  }

  @Override
  public <T extends @Nullable Object> Future<T> submit(Callable<T> task) {
    Assert.notNull(task, "Task must not be null");
    return executors().calling.submit(task);
  }

  @Override
  public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
    return series.byTrigger(task, trigger);
  }

  @Override
  public ScheduledFuture<?> schedule(Runnable task, Instant startTime) {
    ScheduledMethod method = ScheduledMethods.find(task);
    return method != null
        ? series.once(method, task, nanosUntil(startTime))
        : executors().forOneRunOf(task).schedule(task, nanosUntil(startTime), NANOSECONDS);
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant startTime, Duration period) {
    return series.atFixedRate(task, nanosUntil(startTime), period);
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
    return series.atFixedRate(task, 0, period);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable task, Instant startTime, Duration delay) {
    return series.withFixedDelay(task, nanosUntil(startTime), delay);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
    return series.withFixedDelay(task, 0, delay);
  }

  Runnable decorate(Runnable task) {
    TaskDecorator decorator = taskDecorator;
    return decorator == null ? task : decorator.decorate(task);
  }

  void beforeTask(Runnable task) {
    beforeExecute(Thread.currentThread(), task);
  }

  void afterTask(Runnable task) {
    afterExecute(task, null);
  }

  /** The wall clock is read before the executor reads its own, so the error is never early. */
  private long nanosUntil(Instant time) {
    return WheelScheduledExecutor.nanosBetween(getClock().instant(), time);
  }

  private ExecutorViews executors() {
    ExecutorViews current = executors;
    if (current == null) {
      throw new IllegalStateException("TimeWheelScheduler not initialized");
    }
    return current;
  }

  /** A group outlives many tasks, so it asks for the error handler at each failure. */
  private WheelScheduledExecutor executorForKeys(String name) {
    Assert.hasText(name, "The name of a keyed group must not be blank");
    return getScheduledExecutor()
        .handling(
            failure -> executors().repeatingHandler.handleError(ExecutorViews.unwrap(failure)));
  }

  private void register(String name, IntSupplier size) {
    if (keyedGroups.putIfAbsent(name, size) != null) {
      throw new IllegalArgumentException("There already is a keyed group named '" + name + "'");
    }
  }

  private void set(WheelSettings changes) {
    changes.applyTo(builder);
    settings = changes.or(settings);
    jobHost.setMissedRuns(settings.missedRuns());
  }

  private void ifInitialized(Consumer<WheelScheduledExecutor> action) {
    if (executors != null) {
      action.accept(executors().plain);
    }
  }

  private boolean isLive() {
    return executors != null && !executors().plain.isShutdown();
  }

  private boolean isInUse() {
    return isLive() && (handedOut || executors().plain.snapshot().totals().scheduled() > 0);
  }

  /** A setting that is built into the wheel takes effect or is refused; it is never ignored. */
  private synchronized void reconfigure(String setting, Runnable change) {
    Assert.state(!isInUse(), () -> "'" + setting + "' must be set before the scheduler is used");
    change.run();
    if (isLive()) {
      initialize();
    }
  }
}
