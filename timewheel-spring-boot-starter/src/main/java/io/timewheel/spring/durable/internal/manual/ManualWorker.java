package io.timewheel.spring.durable.internal.manual;

import io.timewheel.KeyedTimers;
import io.timewheel.ManualTime;
import io.timewheel.WheelScheduledExecutor;
import io.timewheel.WheelTimer;
import io.timewheel.spring.durable.internal.cluster.ClockRepair;
import io.timewheel.spring.durable.internal.cluster.Declarations;
import io.timewheel.spring.durable.internal.cluster.HistoryPruner;
import io.timewheel.spring.durable.internal.cluster.Identity;
import io.timewheel.spring.durable.internal.delivery.Application;
import io.timewheel.spring.durable.internal.delivery.Deliverer;
import io.timewheel.spring.durable.internal.delivery.Delivery;
import io.timewheel.spring.durable.internal.delivery.Run;
import io.timewheel.spring.durable.internal.model.Due;
import io.timewheel.spring.durable.internal.model.DueTimes;
import io.timewheel.spring.durable.internal.model.Ending;
import io.timewheel.spring.durable.internal.model.NameState;
import io.timewheel.spring.durable.internal.model.Rows;
import io.timewheel.spring.durable.internal.model.Settlement;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerStore;
import io.timewheel.spring.durable.internal.model.Timing;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Delivers timers inside {@link ManualTime#advance}, one at a time and in the order of their due
 * times. It works in the test's transaction if there is one, since that is never committed.
 */
public final class ManualWorker implements Deliverer {
  private static final String NEXT = "next";
  private static final Duration PRUNE_EVERY = Duration.ofHours(1);

  private final TimerStore store;
  private final Identity identity;
  private final Application application;
  private final Clock clock;
  private final WheelScheduledExecutor wheel;
  private final KeyedTimers<String> steps;
  private final KeyedTimers<String> lastPruning;
  private final HistoryPruner history;
  private final Delivery delivery;
  private final ManualSchedules schedules;
  private Instant prunedAt = Instant.MIN;

  /** Does the upkeep that a real instance does when it starts. */
  public ManualWorker(
      ManualTime time,
      TimerStore store,
      Identity identity,
      Application application,
      Timing timing,
      Declarations declarations) {
    this.store = store;
    this.identity = identity;
    this.application = application;
    this.clock = timing.clock();
    this.schedules = new ManualSchedules(store, application.handlers(), clock);
    this.wheel = WheelTimer.builder().name("timewheel-durable").timeSource(time).buildExecutor();
    this.history =
        new HistoryPruner(store, application.settings().historyRetention(), clock, () -> false);
    this.steps = wheel.keyed("steps", unused -> step());
    this.lastPruning = wheel.keyed("pruning", unused -> history.pruneAll());
    this.delivery = new Delivery(application, store, history, timing, wheel, () -> false);
    store.onCallersThread(
        rows -> {
          declarations.logUndeclared(rows);
          return new ClockRepair(application.handlers(), clock, due -> {})
              .repair(rows, clock.instant());
        });
    pruneNowAndThen();
  }

  /** Call it before each advance of the time. */
  public void beforeAdvance() {
    schedules.beforeAdvance();
    look();
  }

  /** Notes that a caller has cancelled a timer. */
  public void cancelled(TimerId id) {
    schedules.cancelled(id);
  }

  /** Reads the table at the next step of manual time. */
  public void look() {
    steps.schedule(NEXT, Duration.ZERO);
  }

  @Override
  public void wakeAt(Due due) {
    look();
  }

  @Override
  public void stop() {
    wheel.shutdownNow();
  }

  /**
   * Delivers the earliest timer that is due and not locked or paused, or else waits for the next.
   */
  private void step() {
    List<Due> heads =
        new ArrayList<>(
            store.onCallersThread(
                rows -> rows.claims().heads(application.handlers().names(), DueTimes.END)));
    heads.sort(Comparator.comparing(Due::at).thenComparing(due -> due.queue().name()));
    for (Due head : heads) {
      Instant now = clock.instant();
      if (head.at().isAfter(now)) {
        steps.schedule(NEXT, Duration.between(now, head.at()));
        break;
      }
      Optional<Run> run = store.onCallersThread(rows -> claim(rows, head, now));
      if (run.isPresent()) {
        deliver(run.get());
        pruneNowAndThen();
        look();
        return;
      }
    }
    schedules.caughtUp();
  }

  private Optional<Run> claim(Rows rows, Due head, Instant now) {
    NameState name = rows.names().of(head.queue().name());
    return rows
        .claims()
        .claim(identity.nextClaim(now), head.queue(), head.at(), name.claimableUntil(now), 1)
        .stream()
        .findFirst()
        .map(claim -> new Run(claim, name));
  }

  private void deliver(Run run) {
    delivery.deliver(run, this::announceParked);
    Ending ending = run.ending();
    if (ending != null) {
      announceParked(
          store.onCallersThread(
              rows -> Settlement.write(rows, Map.of(run.timer(), ending), clock.instant())));
    }
  }

  private void announceParked(Settlement settlement) {
    settlement.parked().forEach(application::announce);
  }

  /** Only around runs, and once when the last has expired, so that idle years cost nothing. */
  private void pruneNowAndThen() {
    Instant now = clock.instant();
    if (now.isAfter(prunedAt.plus(PRUNE_EVERY))) {
      prunedAt = now;
      history.pruneAll();
    }
    lastPruning.schedule(NEXT, application.settings().historyRetention().plusMillis(1));
  }
}
