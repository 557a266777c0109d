package io.timewheel.spring.durable.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.timewheel.WheelScheduledExecutor;
import io.timewheel.WheelTimer;
import io.timewheel.spring.durable.DurableTimers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.support.TaskUtils;

/** Everything that runs on an instance that has handlers, from one start to the next stop. */
final class Worker implements Deliverer {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);
  private static final Duration STORE_EVERY_WHILE_STOPPING = Duration.ofMillis(20);
  private static final long LISTENER_WAIT_SECONDS = 2;

  /** One for each chore that can wait for the database, and one for wake-ups and timeouts. */
  private static final int CHORE_THREADS = 5;

  private final ClaimStore store;
  private final Instance instance;
  private final Application application;
  private final DurableSettings settings;
  private final Timing timing;
  private final Dispatcher dispatcher;
  private final Delivery delivery;
  private final Waker waker;

  /** Not the application's scheduler, whose workers may be busy. */
  private final WheelScheduledExecutor chores;

  /** Apart from the chores, so that a slow listener cannot hold up a heartbeat. */
  private final ExecutorService announcements;

  private volatile @Nullable Engine engine;

  Worker(
      ClaimStore store,
      Instance instance,
      Handlers handlers,
      Application application,
      DurableSettings settings,
      Timing timing) {
    this.store = store;
    this.instance = instance;
    this.application = application;
    this.settings = settings;
    this.timing = timing;
    this.chores =
        WheelTimer.builder()
            .name("timewheel-durable-chores")
            .workers(CHORE_THREADS)
            .threadFactory(application.threads().daemonsNamed("chores"))
            .daemon(true)
            .buildExecutor();
    this.announcements =
        new ThreadPoolExecutor(
            0,
            1,
            1,
            MINUTES,
            new LinkedBlockingQueue<>(),
            application.threads().daemonsNamed("events"),
            new ThreadPoolExecutor.DiscardPolicy());
    this.waker = new Waker(store, handlers, timing, chores, this::claimFrom);
    Map<String, Policy> policies = new ConcurrentHashMap<>();
    Function<String, Policy> policyOf = name -> policies.computeIfAbsent(name, settings::policyOf);
    this.dispatcher =
        new Dispatcher(
            store,
            instance,
            () ->
                new Shares(settings.threads(), handlers.names().size(), policyOf, timing.longRun()),
            timing.clock(),
            this::settled);
    this.delivery =
        new Delivery(handlers, application, policyOf, timing, chores, dispatcher::isStopping);
  }

  void start(Engine.Starter engines) {
    logger.info("Running durable timers as instance " + instance.id);
    engine =
        engines.start(this::nextWork, settings.threads(), timing.look(), application.threads());
    Liveness liveness = new Liveness(store, instance, dispatcher, timing, this::settled);
    repeat(
        timing.look(),
        () -> {
          if (!dispatcher.isStopping()) {
            waker.lookAhead();
          }
        });
    repeat(timing.heartbeat(), liveness::beat);
    repeat(timing.look(), liveness::giveUpIfShutOut);
    repeat(timing.watch(), liveness::watch);
    repeat(timing.heartbeat(), this::warnOfLongRuns);
  }

  @Override
  public void wakeAt(Due due) {
    waker.wakeAt(due);
  }

  /** Heartbeats go on, and outcomes are stored, for as long as it waits for handlers. */
  @Override
  public void stop() {
    dispatcher.stopClaiming();
    repeat(STORE_EVERY_WHILE_STOPPING, dispatcher::storeOutcomes);
    instance.awaitIdle(settings.shutdownWait());
    instance.runs.values().forEach(run -> run.interrupt(Run.Interruption.SHUTDOWN));
    requireNonNull(engine).stop();
    dispatcher.storeOutcomes();
    store.close(); // First, because an interrupt during a statement closes an H2 file.
    chores.shutdownNow();
    announcements.shutdown();
    try {
      announcements.awaitTermination(LISTENER_WAIT_SECONDS, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private List<Runnable> nextWork(int limit) {
    List<Batch> batches = dispatcher.nextBatches(limit);
    if (batches.stream().anyMatch(Batch::hasSeveral)) {
      // A round then gives back whatever is stuck behind a slow run.
      var unused = chores.schedule(this::wakeEngine, Batch.PATIENCE.toNanos(), NANOSECONDS);
    }
    return batches.stream().<Runnable>map(batch -> () -> run(batch)).toList();
  }

  private void run(Batch batch) {
    try {
      batch.run(delivery::deliver, dispatcher::isStopping);
    } finally {
      instance.ended(batch);
      wakeEngine();
    }
  }

  private void settled(Settlement settlement) {
    settlement.dueAgain().forEach(waker::wakeAt);
    settlement.parked().forEach(timer -> announcements.execute(() -> application.announce(timer)));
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
