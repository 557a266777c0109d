package io.timewheel.internal.worker;

import static io.timewheel.internal.wheel.Geometry.NEVER;

import io.timewheel.internal.stats.Failures;
import io.timewheel.internal.stripe.EngineClock;
import io.timewheel.internal.stripe.Entry;
import io.timewheel.internal.stripe.Stripe;
import io.timewheel.internal.stripe.StripeOwner;
import io.timewheel.internal.stripe.Stripes;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/** Puts the parts of a timer together, starts them with the first entry, and shuts them down. */
public final class Engine implements StripeOwner {
  private final EngineConfig config;
  private final EngineClock clock;
  private final EngineThreads threads;
  private final Failures failures;
  private final Stripes stripes;
  private final WakeTimes wakeTimes;
  private final Runners runners;
  private final Driver driver;
  private final Dispatcher dispatcher;

  /** Changed under this object's lock, so that a shutdown comes wholly before or after a start. */
  private volatile RunState state = RunState.NEW;

  private volatile long lastMoveNanos = NEVER;

  /** Creates an engine. The function may keep it, but must not schedule anything yet. */
  @SuppressWarnings("NullAway") // The parts that are given the engine only use it later.
  public Engine(EngineConfig config, Function<Engine, Dispatcher> newDispatcher) {
    this.config = config;
    this.clock = new EngineClock(config.nanoTime(), config.tickNanos());
    this.threads = new EngineThreads(config);
    this.failures =
        new Failures(config.errorHandler(), failure -> dispatcher().onTaskFailed(failure));
    this.stripes = new Stripes(config.maxStripes(), config.maxPending(), clock, this);
    this.wakeTimes = new WakeTimes(stripes, clock);
    this.runners = new Runners(stripes, clock, config.hooks(), failures);
    this.driver = new Driver(clock, stripes, wakeTimes, runners, threads, failures);
    this.dispatcher = newDispatcher.apply(this);
    driver.attach(dispatcher);
    Retries.loadClasses();
  }

  public EngineClock clock() {
    return clock;
  }

  public EngineThreads threads() {
    return threads;
  }

  public Failures failures() {
    return failures;
  }

  public Stripes stripes() {
    return stripes;
  }

  public Runners runners() {
    return runners;
  }

  public Driver driver() {
    return driver;
  }

  public Dispatcher dispatcher() {
    return dispatcher;
  }

  EngineConfig config() {
    return config;
  }

  WakeTimes wakeTimes() {
    return wakeTimes;
  }

  /** The stripe for a new entry of the calling thread. The first call starts the threads. */
  public Stripe stripeForNewEntry() {
    if (state == RunState.NEW) {
      start();
    }
    return stripes.ofCurrentThread();
  }

  public boolean hasReached(RunState other) {
    return state.compareTo(other) >= 0;
  }

  /**
   * Does nothing if the engine is already there or beyond. In a shutdown, {@link #evict} follows.
   */
  public synchronized void advanceTo(RunState next) {
    if (next == RunState.KEYS_ONLY) {
      start(); // A key that comes later would not start the threads.
    }
    if (!hasReached(next)) {
      state = next;
    }
  }

  /** For a shutdown that waits only for what is due by this time: nothing can be moved past it. */
  public synchronized void limitMovesTo(long deadlineNanos) {
    lastMoveNanos = Math.min(lastMoveNanos, deadlineNanos);
  }

  /**
   * Takes out the held entries that match, and ends the engine if that leaves nothing.
   *
   * @param filter called under a stripe's lock
   * @param evicted called with no lock held
   */
  public void evict(Predicate<Entry> filter, Consumer<Entry> evicted) {
    stripes.evict(filter, evicted);
    for (Entry entry : runners.entries()) {
      if (entry.evictIfReserved(filter)) {
        evicted.accept(entry);
      }
    }
    finishIfDone();
  }

  /** Ends the threads if the engine is shut down, holds nothing and runs nothing. */
  public void finishIfDone() {
    if (hasReached(RunState.SHUT_DOWN) && !driver.isStopped() && dispatcher.stopIfIdle()) {
      driver.stop();
      threads.expectNoMore();
    }
  }

  /** Waits for the threads to end, except on one of them or after an interrupt, which is kept. */
  public void awaitFromOutside() {
    if (runners.current() == null) {
      try {
        threads.awaitTermination();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  public boolean acceptsTasks() {
    return state == RunState.RUNNING;
  }

  @Override
  public boolean acceptsKeys() {
    return !hasReached(RunState.SHUT_DOWN);
  }

  @Override
  public boolean allowsMoveTo(long deadlineNanos) {
    return deadlineNanos <= lastMoveNanos;
  }

  @Override
  public void onFiled(long deadlineNanos) {
    dispatcher.onFiled(deadlineNanos);
  }

  @Override
  public void onDue(long nowNanos) {
    wakeTimes.markUrgent();
    dispatcher.onDue(nowNanos);
  }

  @Override
  public void onLargeSlot(long cascadeNanos) {
    driver.wakeBy(cascadeNanos);
  }

  @Override
  public void onCancelled() {
    finishIfDone();
  }

  private synchronized void start() {
    if (state == RunState.NEW) {
      dispatcher.start();
      state = RunState.RUNNING;
    }
  }
}
