package io.timewheel.internal.engine;

import io.timewheel.internal.wheel.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/** Puts the parts of a timer together, starts them with the first entry, and shuts them down. */
public final class Engine {
  private final EngineConfig config;
  private final EngineClock clock;
  private final Lifecycle lifecycle = new Lifecycle();
  private final EngineThreads threads = new EngineThreads();
  private final Failures failures;
  private final Stripes stripes;
  private final Runners runners;
  private final Driver driver;
  private final Dispatcher dispatcher;

  /** Held while the threads are started, so that a shutdown comes wholly before or after. */
  private final Object startLock = new Object();

  /** Creates an engine. The function may keep it, but must not schedule anything yet. */
  @SuppressWarnings("NullAway") // The parts that are given the engine only use it later.
  public Engine(EngineConfig config, Function<Engine, Dispatcher> newDispatcher) {
    this.config = config;
    this.clock = new EngineClock(config.nanoTime(), config.tickNanos());
    this.failures =
        new Failures(config.errorHandler(), failure -> dispatcher().taskFailed(failure));
    this.stripes = new Stripes(config, clock, lifecycle, new Signals());
    this.runners = new Runners(stripes, clock, config.hooks(), failures);
    this.driver = new Driver(config.name() + "-driver", this);
    this.dispatcher = newDispatcher.apply(this);
    Setbacks.prepare();
  }

  public EngineConfig config() {
    return config;
  }

  public EngineClock clock() {
    return clock;
  }

  public Lifecycle lifecycle() {
    return lifecycle;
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

  /** The stripe for a new entry of the calling thread. The first call starts the threads. */
  public Stripe stripeForNewEntry() {
    if (lifecycle.isNew()) {
      start();
    }
    return stripes.ofCurrentThread();
  }

  /** Moves to one of the states of shutdown. {@link #evict} must follow. */
  public void shutDown(RunState state) {
    if (state == RunState.KEYS_ONLY && lifecycle.isNew()) {
      start(); // A key that comes later would not start them.
    }
    synchronized (startLock) {
      lifecycle.advanceTo(state);
    }
  }

  /**
   * Takes out the held entries that match, and ends the engine if that leaves nothing.
   *
   * @param filter called under a stripe's lock
   * @param evicted called with no lock held
   */
  public void evict(Predicate<Entry> filter, Consumer<Entry> evicted) {
    for (Stripe stripe : stripes.all()) {
      Queue<List<Node>> pages = stripe.evict(filter);
      for (List<Node> page = pages.poll(); page != null; page = pages.poll()) {
        page.forEach(node -> evicted.accept((Entry) node));
      }
    }
    for (Entry entry : runners.entries().toList()) {
      if (entry.evictIfReserved(filter)) {
        evicted.accept(entry);
      }
    }
    finishIfDone();
  }

  /** The held entries, one stripe at a time. */
  public List<Entry> heldEntries() {
    List<Entry> entries = new ArrayList<>();
    stripes.all().forEach(stripe -> stripe.addTo(entries));
    return entries;
  }

  /** Ends the threads if the engine is shut down, holds nothing and runs nothing. */
  public void finishIfDone() {
    if (lifecycle.hasReached(RunState.SHUT_DOWN) && dispatcher.stopIfIdle()) {
      lifecycle.advanceTo(RunState.FINISHED);
      driver.signal();
      threads.noMore();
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

  private void start() {
    synchronized (startLock) {
      if (lifecycle.isNew()) {
        dispatcher.start();
        lifecycle.advanceTo(RunState.RUNNING);
      }
    }
  }

  private final class Signals implements Wakeups {
    @Override
    public void filed(long deadlineNanos) {
      dispatcher.filed(deadlineNanos);
    }

    @Override
    public void due(long nowNanos) {
      dispatcher.due(nowNanos);
    }

    @Override
    public void cascadeFrom(long nanos) {
      driver.wakeBy(nanos);
    }

    @Override
    public void departed() {
      finishIfDone();
    }
  }
}
