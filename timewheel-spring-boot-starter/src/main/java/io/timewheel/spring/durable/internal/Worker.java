package io.timewheel.spring.durable.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.WheelScheduledExecutor;
import io.timewheel.WheelTimer;
import io.timewheel.spring.durable.DurableTimers;
import java.time.Duration;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.support.TaskUtils;

/** Everything that runs on an instance that has handlers, from one start to the next stop. */
final class Worker {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);
  private static final Duration STORE_EVERY_WHILE_STOPPING = Duration.ofMillis(20);

  /** One for each chore that can wait for the database, and one for wake-ups. */
  private static final int CHORE_THREADS = 5;

  private final ClaimStore store;
  private final Instance instance;
  private final DurableSettings settings;
  private final Timing timing;
  private final OwnThreads threads;
  private final Dispatcher dispatcher;
  private final Delivery delivery;
  private final Waker waker;

  /** Not the application's scheduler, whose workers may be busy. */
  private final WheelScheduledExecutor chores;

  private volatile @Nullable Engine engine;

  Worker(
      ClaimStore store,
      Instance instance,
      Handlers handlers,
      PayloadCodec codec,
      DurableSettings settings,
      Timing timing,
      OwnThreads threads) {
    this.store = store;
    this.instance = instance;
    this.settings = settings;
    this.timing = timing;
    this.threads = threads;
    this.chores =
        WheelTimer.builder()
            .name("timewheel-durable-chores")
            .workers(CHORE_THREADS)
            .threadFactory(threads.daemonsNamed("chores"))
            .daemon(true)
            .buildExecutor();
    this.waker = new Waker(store, handlers, timing, chores, this::claimFrom);
    this.dispatcher =
        new Dispatcher(store, instance, handlers, settings, timing.clock(), waker::wakeAt);
    this.delivery = new Delivery(handlers, codec, settings, timing.clock(), dispatcher::isStopping);
  }

  void start(Engine.Starter engines) {
    logger.info("Running durable timers as instance " + instance.id);
    engine = engines.start(this::nextWork, settings.threads(), timing, threads);
    Liveness liveness = new Liveness(store, instance, dispatcher, waker::wakeAt);
    repeat(
        timing.look(),
        () -> {
          if (!dispatcher.isStopping()) {
            waker.lookAhead();
          }
        });
    repeat(timing.heartbeat(), liveness::beat);
    repeat(timing.watch(), liveness::watch);
    repeat(timing.heartbeat(), this::warnOfLongRuns);
  }

  void wakeAt(Due due) {
    waker.wakeAt(due);
  }

  /** Heartbeats go on, and outcomes are stored, for as long as the engine waits for handlers. */
  void stop() {
    dispatcher.stopClaiming();
    repeat(STORE_EVERY_WHILE_STOPPING, dispatcher::storeOutcomes);
    requireNonNull(engine).stop();
    dispatcher.storeOutcomes();
    store.close(); // First, because an interrupt during a statement closes an H2 file.
    chores.shutdownNow();
  }

  private List<Runnable> nextWork(int limit) {
    return dispatcher.nextRuns(limit).stream().<Runnable>map(run -> () -> deliver(run)).toList();
  }

  private void deliver(Run run) {
    try {
      delivery.deliver(run);
    } finally {
      wakeEngine();
    }
  }

  private void claimFrom(TimerQueue queue) {
    dispatcher.markDue(queue);
    wakeEngine();
  }

  private void wakeEngine() {
    Engine started = engine;
    if (started != null) {
      started.wake();
    }
  }

  private void warnOfLongRuns() {
    for (Run run : instance.runs.values()) {
      if (run.needsWarning(timing.longRun())) {
        logger.warn(
            "The handler of durable timer "
                + run.claim.id()
                + " has been running for "
                + run.age().toSeconds()
                + " s, and holds one of "
                + settings.threads()
                + " threads");
      }
    }
  }

  /** Not even an {@link Error} may end a chore: a live instance would be taken for dead. */
  private void repeat(Duration delay, Runnable chore) {
    var unused =
        chores.scheduleWithFixedDelay(
            TaskUtils.decorateTaskWithErrorHandler(chore, null, /* isRepeatingTask= */ true),
            0,
            delay.toNanos(),
            NANOSECONDS);
  }
}
