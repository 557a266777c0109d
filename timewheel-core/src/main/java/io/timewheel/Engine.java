package io.timewheel;

import java.util.Arrays;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link WheelTimer} and a {@link WheelScheduledExecutor} share: the clock, the stripes, the
 * driver, the dispatcher and the run state.
 *
 * <p>Time is in nanoseconds since the engine was built, so it never wraps. Deadlines come from the
 * clock and round up to a tick, and the present rounds down: no timer is early.
 */
final class Engine {
  /** Generous: the time allowed for cascading one timer when deciding how early to begin. */
  private static final long NANOS_PER_MOVE = 500;

  final ExecutorHooks hooks;
  final Stripe[] stripes;
  final PendingLimit limit;
  final EngineThreads threads = new EngineThreads();
  final Driver driver;
  final Dispatcher dispatcher;
  final Inspector inspector = new Inspector(this);
  final LongAdder refusals = new LongAdder();
  final LongAdder failures = new LongAdder();
  final long tickNanos;
  final boolean daemon;

  private final TimeSource timeSource;
  private final long origin;
  private final Consumer<? super Throwable> errorHandler;
  private final ReentrantLock startLock = new ReentrantLock();

  /** Set by the first task; a test that steps the driver itself sets it beforehand. */
  volatile boolean started;

  private volatile boolean shutdown;

  /** Set when a shutdown keeps only what is due, which must then not be moved into the future. */
  volatile boolean frozen;

  /** Set once every stripe has seen the shutdown, so that an empty engine stays empty. */
  private volatile boolean sealed;

  @SuppressWarnings("NullAway") // The parts keep a reference to the engine and use it later.
  Engine(WheelTimer.Builder settings, ExecutorHooks hooks) {
    this.hooks = hooks;
    this.tickNanos = settings.tick.toNanos();
    this.daemon = settings.daemon;
    this.timeSource = settings.timeSource;
    this.origin = timeSource.nanoTime();
    this.errorHandler = settings.errorHandler;
    this.stripes = new Stripe[settings.stripes];
    long movesPerTick = Math.max(1, tickNanos / NANOS_PER_MOVE / stripes.length);
    Arrays.setAll(stripes, i -> new Stripe(this, new Wheel(0, tickNanos, movesPerTick)));
    this.limit = new PendingLimit(stripes, settings.maxPending);
    this.driver = new Driver(this, settings.name + "-driver");
    this.dispatcher = settings.dispatcherFor(this);
  }

  long now() {
    return timeSource.nanoTime() - origin;
  }

  long currentTick() {
    return now() / tickNanos;
  }

  long deadlineAfter(long delayNanos) {
    return Geometry.saturatedAdd(now(), Math.max(0, delayNanos));
  }

  long tickOf(long deadline) {
    return stripes[0].wheel.tickOf(deadline);
  }

  long nanosUntil(long tick) {
    return tick > Long.MAX_VALUE / tickNanos ? Long.MAX_VALUE : tick * tickNanos - now();
  }

  /** The calling thread's stripe. It is always the same one, which keeps the order of its ties. */
  Stripe stripe() {
    if (!started) {
      start();
    }
    return stripes[(int) Thread.currentThread().getId() & (stripes.length - 1)];
  }

  /** Takes in a new entry or refuses it. Returns false if the hooks chose to drop it instead. */
  boolean add(Entry entry, boolean due, boolean limited) {
    long deadline = entry.deadline;
    Stripe.Admission admission = entry.stripe.add(entry, due, limited);
    if (admission != Stripe.Admission.ACCEPTED) {
      refuse(entry, admission);
      return false;
    }
    if (due) {
      dispatcher.submit(entry, deadline);
    }
    return true;
  }

  void refuse(Entry entry, Stripe.Admission admission) {
    refusals.increment();
    if (admission == Stripe.Admission.OVER_LIMIT) {
      throw hooks.overLimit(limit.maxPending);
    }
    hooks.afterShutdown(entry.take());
  }

  /** Runs a due entry on this thread, between the hooks. Returns false if it was not to be had. */
  boolean run(Entry entry, long deadline) {
    if (!(entry instanceof Runnable hooked)) {
      return fire(entry, deadline);
    }
    try {
      hooks.beforeExecute(hooked);
    } catch (Throwable failure) {
      if (entry.stripe.claim(entry, deadline, now()) != null) {
        refused(entry, deadline, failure);
      }
      return false;
    }
    boolean ran = fire(entry, deadline);
    try {
      hooks.afterExecute(hooked);
    } catch (Throwable failure) {
      report(failure);
    }
    return ran;
  }

  /** Reports that a fired entry did not run to its end, and lets the entry act on it. */
  void refused(Entry entry, long deadline, Throwable failure) {
    failed(failure);
    report(failure);
    try {
      entry.refused(failure, deadline);
    } catch (Throwable second) {
      report(second);
    }
  }

  void failed(Throwable failure) {
    failures.increment();
    dispatcher.taskFailed(failure);
  }

  /** Counts a task's failure and offers it to a handler. Returns what is left unhandled. */
  @Nullable Throwable handle(Throwable failure, @Nullable FailureHandler handler) {
    failed(failure);
    if (handler == null) {
      return failure;
    }
    try {
      handler.handle(failure);
      return null;
    } catch (Throwable unhandled) {
      if (unhandled != failure && unhandled.getCause() != failure) {
        report(unhandled); // The handler broke, as opposed to passing the failure on.
      }
      return unhandled;
    }
  }

  /** Never throws. */
  void report(Throwable failure) {
    try {
      errorHandler.accept(failure);
    } catch (Throwable handlerFailure) {
      ErrorLog.handlerFailed(failure, handlerFailure);
    }
  }

  boolean isShutdown() {
    return shutdown;
  }

  /** Refuses new entries from now on. */
  void shutdown() {
    startLock.lock();
    try {
      shutdown = true;
    } finally {
      startLock.unlock();
    }
    for (Stripe stripe : stripes) {
      stripe.revokeCredit();
    }
  }

  /** After {@link #shutdown}, takes out the pending entries that match. */
  void evict(Predicate<Entry> filter, BiConsumer<Entry, Runnable> evicted) {
    for (Stripe stripe : stripes) {
      stripe.evict(filter, evicted);
    }
    sealed = true;
    terminateIfDone();
  }

  void terminateIfDone() {
    if (sealed && dispatcher.stopIfIdle()) {
      driver.stop();
      threads.noMore();
    }
  }

  boolean isEmpty() {
    for (Stripe stripe : stripes) {
      if (!stripe.isEmpty()) {
        return false;
      }
    }
    return true;
  }

  private boolean fire(Entry entry, long deadline) {
    Runnable task = entry.stripe.claim(entry, deadline, now());
    if (task == null) {
      return false;
    }
    try {
      task.run();
    } catch (Throwable failure) {
      refused(entry, deadline, failure);
    }
    return true;
  }

  private void start() {
    startLock.lock();
    try {
      if (!started && !shutdown) {
        dispatcher.start();
        started = true;
      }
    } finally {
      startLock.unlock();
    }
  }
}
