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
import io.timewheel.spring.internal.bridge.ErrorRouting;
import io.timewheel.spring.internal.bridge.JdkPoolView;
import io.timewheel.spring.internal.bridge.ScheduledMethod;
import io.timewheel.spring.internal.bridge.ScheduledMethods;
import io.timewheel.spring.internal.bridge.SchedulerHooks;
import io.timewheel.spring.internal.bridge.SchedulerState;
import io.timewheel.spring.internal.bridge.WheelDefaults;
import io.timewheel.spring.internal.bridge.WheelSettings;
import io.timewheel.spring.internal.job.JobHost;
import io.timewheel.spring.internal.job.ScopedBeans;
import io.timewheel.spring.internal.job.SeriesStarter;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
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
 * <p>Tasks never start early, and with many pending are held back by at most one {@linkplain
 * #setTick tick}, to share a wake-up with others. Cancelled tasks are always removed at once, and
 * new ones are refused at {@linkplain #setMaxPending a limit}.
 *
 * <p>A worker inherits no thread-local, class loader, priority or daemon status from the thread
 * that scheduled a task. Under OpenTelemetry's agent, each {@code @Scheduled} run has a span, and a
 * task given to {@code schedule}, {@code submit} or {@code execute} has its caller's trace.
 *
 * <p>In an application that had no scheduler, the starter's bean is never injected as an {@code
 * Executor}. Like any Spring scheduler it is a {@code TaskExecutor}, so {@code getBean} of that
 * type finds it if there is no ordinary executor.
 */
@SuppressWarnings({
  "serial", // Serializable through Spring's thread factory, but never serialised.
  "this-escape" // The parts that are given the scheduler only use it later.
})
public class TimeWheelScheduler extends ThreadPoolTaskScheduler
    implements EmbeddedValueResolverAware {
  private final WheelTimer.Builder builder = WheelTimer.builder();
  private final SchedulerState state = new SchedulerState(this);
  private final JobHost jobHost = new JobHost(state);
  private final SeriesStarter series = new SeriesStarter(jobHost);
  private volatile @Nullable TaskDecorator taskDecorator;
  private volatile @Nullable ScopedBeans scopedBeans;

  /**
   * Whether someone may hold the executor, a job or a keyed group, so that it cannot be replaced.
   */
  private volatile boolean handedOut;

  private WheelSettings settings = WheelSettings.NONE;
  private @Nullable String beanName;
  private @Nullable ScheduledThreadPoolExecutor jdkPoolView;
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
   * TaskRejectedException}. The default is the maximum heap divided by 100 bytes. With several
   * threads scheduling, the count can pass the limit by at most 1%, plus 64, plus one for each
   * repeating task that is running.
   */
  public void setMaxPending(long maxPending) {
    reconfigure("maxPending", () -> set(new WheelSettings(null, maxPending, null)));
  }

  /** Sets what fixed-rate tasks do about missed runs. The default is to catch up. */
  public void setMissedRuns(MissedRuns missedRuns) {
    reconfigure("missedRuns", () -> set(new WheelSettings(null, null, requireNonNull(missedRuns))));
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
  public void setBeanName(String name) {
    super.setBeanName(name);
    beanName = name;
  }

  /** Called by Spring. The {@code timewheel.*} properties fill in the settings not yet made. */
  @Override
  public void setApplicationContext(ApplicationContext context) {
    super.setApplicationContext(context);
    scopedBeans = ScopedBeans.in(context);
    series.jobs.setScopedBeans(scopedBeans);
    if (beanName != null && context.containsLocalBean(WheelDefaults.BEAN_NAME)) {
      applyDefaults(
          context.getBean(WheelDefaults.BEAN_NAME, WheelDefaults.class).forScheduler(beanName));
    }
  }

  /** Called by Spring. It fills in the placeholders of {@link JobOptions}. */
  @Override
  public void setEmbeddedValueResolver(StringValueResolver resolver) {
    series.jobs.setPlaceholders(resolver);
  }

  /**
   * Creates a job, or replaces the task and trigger of the one with this name, in one step. A
   * replaced job keeps its counts and any pause, and its times if the cron or interval is the same.
   * A job stays until it is cancelled or the scheduler shuts down, even if its trigger has no more
   * times.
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
   * <p>A name can be used once, with one exception. If a bean makes the group while it is being
   * created, the same call returns the existing group when Spring creates that bean in place of the
   * old one, as in Spring Cloud's refresh scope. The new handler replaces the old one, and must be
   * of the same class, such as the same lambda. The scheduler must be a bean of the same context.
   *
   * @param name what the endpoint and the log call the group; unique within this scheduler
   * @throws IllegalArgumentException if the name is taken
   */
  public <K> KeyedTimers<K> keyed(String name, Consumer<? super K> onExpiry) {
    handedOut = true;
    return state.keyedGroups().keyed(name, onExpiry, watchForRecreation());
  }

  /** As {@link #keyed}, for keys that carry values. Maps and groups share one set of names. */
  public <K, V> ExpiringMap<K, V> expiringMap(
      String name, BiConsumer<? super K, ? super V> onExpiry) {
    handedOut = true;
    return state.keyedGroups().expiringMap(name, onExpiry, watchForRecreation());
  }

  /** Once the scheduler is in use, and until shutdown, calling this again does nothing. */
  @Override
  public synchronized void initialize() {
    if (!isInUse()) {
      state.forgetKeyedGroups();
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
            .buildExecutor(new Hooks(rejectionHandler));
    executor.setContinueExistingPeriodicTasksAfterShutdownPolicy(periodicAfterShutdown);
    executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(delayedAfterShutdown);
    routeErrors(executor);
    return executor;
  }

  /** The executor underneath, which also gives a {@link WheelSnapshot}. */
  @Override
  public WheelScheduledExecutor getScheduledExecutor() {
    handedOut = true;
    return state.executor();
  }

  /**
   * A live view of the wheel in the JDK's type, for code that expects one, such as Micrometer's
   * {@code ExecutorServiceMetrics}. Tasks given to it run on the wheel. Its counts and queue are
   * the wheel's, its maximum pool size is the real one, and removing a task cancels it.
   */
  @Override
  public synchronized ScheduledThreadPoolExecutor getScheduledThreadPoolExecutor() {
    var unused = state.executors(); // Throws before initialisation.
    if (jdkPoolView == null) {
      jdkPoolView = new JdkPoolView(state);
    }
    return jdkPoolView;
  }

  @Override
  public synchronized void setPoolSize(int poolSize) {
    super.setPoolSize(poolSize);
    state.setMaxPoolSize(poolSize);
    if (state.isInitialized()) {
      state.executor().setPoolSize(poolSize);
    }
  }

  /** The value of {@link #setPoolSize}, as opposed to the number of threads started so far. */
  public int getMaxPoolSize() {
    return state.maxPoolSize();
  }

  @Override
  public int getPoolSize() {
    return state.isInitialized() ? state.executor().getPoolSize() : state.maxPoolSize();
  }

  @Override
  public int getActiveCount() {
    return state.isInitialized() ? state.executor().getActiveCount() : 0;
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

  /**
   * Cancels the jobs. When waiting for tasks, drops the keys due after the time allowed for it; a
   * job's run on request, or a cron's run that is already due, may then still be made.
   */
  @Override
  public void shutdown() {
    series.jobs.shutDown();
    if (waitsOnShutdown) {
      ifInitialized(executor -> executor.shutdown(awaitTermination));
    }
    super.shutdown();
  }

  /**
   * Sets a decorator for every task and every run of a job, but not for keys, which have many
   * callers.
   *
   * <p>While a job's run waits for another, the decorator is also called around its retries, which
   * do nothing. {@link Job#resume}, {@link Job#runNow} and {@link Job#reschedule} schedule anew, so
   * a decorator copies their caller's context. Through the control endpoint it copies none.
   */
  @Override
  public void setTaskDecorator(TaskDecorator taskDecorator) {
    this.taskDecorator = taskDecorator;
  }

  @Override
  public synchronized void setErrorHandler(ErrorHandler errorHandler) {
    super.setErrorHandler(errorHandler);
    this.errorHandler = errorHandler;
    ifInitialized(this::routeErrors);
  }

  @Override
  public void execute(Runnable task) {
    state.executors().forOneRunOf(task).execute(task);
  }

  @Override
  public Future<?> submit(Runnable task) {
    return state.executors().forOneRunOf(task).submit(task);
  }

  @Override
  public <T extends @Nullable Object> Future<T> submit(Callable<T> task) {
    Assert.notNull(task, "Task must not be null");
    return state.executors().forCallables.submit(task);
  }

  @Override
  public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
    return series.byTrigger(task, trigger);
  }

  /**
   * Runs a task once. The time becomes a delay now, so a later change of the clock does not affect
   * it, and two tasks for the same instant can run in either order.
   */
  @Override
  public ScheduledFuture<?> schedule(Runnable task, Instant startTime) {
    ScheduledMethod method = ScheduledMethods.find(task);
    return method != null
        ? series.once(method, task, startTime)
        : state.executors().forOneRunOf(task).schedule(task, startTime, getClock());
  }

  /**
   * Runs a task once, after a delay. It is cheaper than {@link #schedule(Runnable, Instant)}, since
   * it does not read the wall clock, and treats a failure in the same way. A negative delay counts
   * as none, and one of centuries as never.
   *
   * @throws TaskRejectedException if the scheduler is shut down or at its limit
   */
  public ScheduledFuture<?> schedule(Runnable task, Duration delay) {
    return state
        .executors()
        .forOneRunOf(task)
        .schedule(task, NANOSECONDS.convert(delay), NANOSECONDS);
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant startTime, Duration period) {
    return series.atFixedRate(task, requireNonNull(startTime, "startTime"), period);
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
    return series.atFixedRate(task, null, period);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable task, Instant startTime, Duration delay) {
    return series.withFixedDelay(task, requireNonNull(startTime, "startTime"), delay);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
    return series.withFixedDelay(task, null, delay);
  }

  private BooleanSupplier watchForRecreation() {
    ScopedBeans beans = scopedBeans;
    return beans == null ? () -> false : beans.watchForRecreation();
  }

  private void routeErrors(WheelScheduledExecutor executor) {
    state.setExecutors(new ErrorRouting(executor, errorHandler));
  }

  private synchronized void applyDefaults(WheelSettings defaults) {
    if (!defaults.addsTo(settings)) {
      return;
    }
    if (isInUse()) {
      logger.warn(
          "The timewheel.* properties are not applied to the bean '"
              + beanName
              + "', because the method that declares it has already used it. Use it only once it is a bean.");
    } else {
      reconfigure("defaults", () -> set(settings.or(defaults)));
    }
  }

  private void set(WheelSettings changes) {
    changes.applyTo(builder);
    settings = changes.or(settings);
    jobHost.setMissedRuns(settings.missedRuns());
  }

  private void ifInitialized(Consumer<WheelScheduledExecutor> action) {
    if (state.isInitialized()) {
      action.accept(state.executor());
    }
  }

  private boolean isLive() {
    return state.isInitialized() && !state.executor().isShutdown();
  }

  private boolean isInUse() {
    return isLive() && (handedOut || state.executor().snapshot().totals().scheduled() > 0);
  }

  /** A setting that is built into the wheel takes effect or is refused; it is never ignored. */
  private synchronized void reconfigure(String setting, Runnable change) {
    Assert.state(!isInUse(), () -> "'" + setting + "' must be set before the scheduler is used");
    change.run();
    if (isLive()) {
      initialize();
    }
  }

  /** Calls what Spring's scheduler calls from its subclass of the JDK's pool. */
  private final class Hooks extends SchedulerHooks {
    Hooks(RejectedExecutionHandler rejectionHandler) {
      super(state, rejectionHandler, TimeWheelScheduler.this.logger);
    }

    @Override
    public Runnable decorate(RunnableScheduledFuture<?> task) {
      TaskDecorator decorator = taskDecorator;
      return decorator == null ? task : decorator.decorate(task);
    }

    @Override
    public void beforeExecute(Runnable task) {
      TimeWheelScheduler.this.beforeExecute(Thread.currentThread(), task);
    }

    @Override
    public void afterExecute(Runnable task) {
      TimeWheelScheduler.this.afterExecute(task, null);
    }

    @Override
    public boolean isPaused() {
      return !isRunning();
    }
  }
}
