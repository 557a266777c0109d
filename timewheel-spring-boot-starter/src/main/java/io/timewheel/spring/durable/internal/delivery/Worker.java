package io.timewheel.spring.durable.internal.delivery;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.timewheel.WheelScheduledExecutor;
import io.timewheel.WheelTimer;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.cluster.ClockRepair;
import io.timewheel.spring.durable.internal.cluster.Declarations;
import io.timewheel.spring.durable.internal.cluster.Heartbeat;
import io.timewheel.spring.durable.internal.cluster.HistoryPruner;
import io.timewheel.spring.durable.internal.cluster.LockQueue;
import io.timewheel.spring.durable.internal.cluster.TakeOver;
import io.timewheel.spring.durable.internal.cluster.Upkeep;
import io.timewheel.spring.durable.internal.handler.DurableSettings;
import io.timewheel.spring.durable.internal.model.ClaimStore;
import io.timewheel.spring.durable.internal.model.Due;
import io.timewheel.spring.durable.internal.model.Settlement;
import io.timewheel.spring.durable.internal.model.TimerStore;
import io.timewheel.spring.durable.internal.model.Timing;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.scheduling.support.TaskUtils;

/** Everything that runs on an instance that has handlers, from one start to the next stop. */
public final class Worker implements Deliverer {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  private static final Duration STORE_EVERY_WHILE_STOPPING = Duration.ofMillis(20);
  private static final long LAST_WAIT_SECONDS = 2;

  /** One for each chore that can wait for the database, and one for wake-ups and timeouts. */
  private static final int CHORE_THREADS = 8;

  private final ClaimStore store;
  private final Instance instance;
  private final Application application;
  private final Timing timing;
  private final LockQueue lockQueue;
  private final Dispatcher dispatcher;
  private final Delivery delivery;
  private final Waker waker;
  private final HistoryPruner history;
  private final HandlerThreads threads;

  /** Not the application's scheduler, whose workers may be busy. */
  private final WheelScheduledExecutor chores;

  /** Apart from the chores, so that a slow listener cannot hold up a heartbeat. */
  private final ExecutorService announcements;

  /** Throws if the database is not usable. */
  public Worker(TimerStore timers, Instance instance, Application application, Timing timing) {
    this.store = timers.openClaims();
    this.instance = instance;
    this.application = application;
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
    DurableSettings settings = application.settings();
    this.waker = new Waker(store, application.handlers(), timing, chores, this::claimFrom);
    this.lockQueue = new LockQueue(store);
    this.dispatcher =
        new Dispatcher(
            store,
            instance,
            application,
            timing,
            lockQueue,
            this::execute,
            waker::wakeAt,
            this::settled);
    this.history =
        new HistoryPruner(
            timers, settings.historyRetention(), timing.clock(), dispatcher::isStopping);
    this.delivery =
        new Delivery(application, timers, history, timing, chores, dispatcher::isStopping);
    this.threads =
        new HandlerThreads(
            dispatcher::dispatch, settings.threads(), timing.look(), application.threads());
  }

  /** Starts the threads. */
  public void start(Declarations declarations) {
    logger.info("Running durable timers as instance " + instance.identity.id());
    threads.start();
    var heartbeat = new Heartbeat(store, instance.identity, instance::owesHeartbeat, timing);
    var takeOver =
        new TakeOver(
            store,
            lockQueue,
            instance.identity,
            application.settings()::policyOf,
            timing.clock(),
            dispatcher::giveBackStrays,
            this::settled);
    repeat(timing.heartbeat(), heartbeat::beat);
    repeat(timing.look(), () -> giveUpIfSilenced(heartbeat));
    repeat(timing.heartbeat(), this::warnOfLongRuns);
    repeatUntilStop(timing.look(), () -> waker.lookAhead(dispatcher::markOverdue));
    repeatUntilStop(timing.look(), () -> lockQueue.serve(id -> !dispatcher.isStopping()));
    repeatUntilStop(timing.watch(), takeOver::watch);
    repeatUntilStop(timing.watch(), () -> declarations.confirm(store));
    repeatUntilStop(
        timing.longRun(),
        new Upkeep(
            store,
            history,
            new ClockRepair(application.handlers(), timing.clock(), waker::wakeAt)));
  }

  @Override
  public void wakeAt(Due due) {
    waker.wakeAt(due);
  }

  /** Heartbeats go on, and endings are stored, for as long as it waits for handlers. */
  @Override
  public void stop() {
    dispatcher.stopClaiming();
    repeat(STORE_EVERY_WHILE_STOPPING, dispatcher::storeEndings);
    instance.awaitIdle(application.settings().shutdownWait());
    instance.runs.values().forEach(run -> run.interrupt(Run.Interruption.SHUTDOWN));
    threads.stop();
    dispatcher.storeEndings();
    lockQueue.serve(instance.runs::containsKey);
    store.close();
    chores.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    chores.shutdown(
        Duration.ZERO); // With no interrupt, which during a statement closes an H2 file.
    announcements.shutdown();
    try {
      announcements.awaitTermination(LAST_WAIT_SECONDS, SECONDS);
      chores.awaitTermination(LAST_WAIT_SECONDS, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void execute(List<Batch> batches) {
    if (batches.stream().anyMatch(Batch::hasSeveral) && !dispatcher.isStopping()) {
      // A round then gives back whatever is stuck behind a slow run.
      var unused = chores.schedule(threads::wake, Batch.PATIENCE.toNanos(), NANOSECONDS);
    }
    batches.forEach(batch -> threads.execute(() -> run(batch)));
  }

  private void run(Batch batch) {
    try {
      batch.run(this::deliver, dispatcher::isStopping);
    } finally {
      instance.ended(batch);
      threads.wake();
    }
  }

  private void deliver(Run run) {
    delivery.deliver(
        run,
        committed -> {
          instance.forget(run.timer());
          settled(committed);
        });
  }

  private void settled(Settlement settlement) {
    settlement.dueAgain().forEach(waker::wakeAt);
    settlement.parked().forEach(timer -> announcements.execute(() -> application.announce(timer)));
  }

  private void claimFrom(Due from) {
    dispatcher.markDue(from);
    threads.wake();
  }

  private void giveUpIfSilenced(Heartbeat heartbeat) {
    if (heartbeat.isSilenced()) {
      instance.runs.values().forEach(run -> run.interrupt(Run.Interruption.SILENCE));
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
                + application.settings().threads()
                + " threads");
      }
    }
  }

  private void repeatUntilStop(Duration delay, Runnable chore) {
    repeat(
        delay,
        () -> {
          if (!dispatcher.isStopping()) {
            chore.run();
          }
        });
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
