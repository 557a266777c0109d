package io.timewheel.spring.durable.internal;

import static java.util.Objects.requireNonNull;

import io.timewheel.KeyedTimers;
import io.timewheel.ManualTime;
import io.timewheel.WheelScheduledExecutor;
import io.timewheel.WheelTimer;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/**
 * Delivers timers inside {@link ManualTime#advance}, one at a time and in the order of their due
 * times. It works in the test's transaction if there is one, since that is never committed.
 */
final class ManualWorker implements Deliverer {
  private static final String NEXT = "next";

  private final TimerStore store;
  private final String instance;
  private final Handlers handlers;
  private final Application application;
  private final Clock clock;
  private final WheelScheduledExecutor wheel;
  private final KeyedTimers<String> steps;
  private final Delivery delivery;
  private final ManualSchedules schedules;

  ManualWorker(
      ManualTime time,
      TimerStore store,
      Instance instance,
      Handlers handlers,
      Application application,
      DurableSettings settings,
      Timing timing) {
    this.store = store;
    this.instance = instance.id;
    this.handlers = handlers;
    this.application = application;
    this.clock = timing.clock();
    this.schedules = new ManualSchedules(store, handlers, clock);
    this.wheel = WheelTimer.builder().name("timewheel-durable").timeSource(time).buildExecutor();
    this.steps = wheel.keyed("steps", unused -> step());
    this.delivery =
        new Delivery(handlers, application, settings::policyOf, timing, wheel, () -> false);
  }

  void beforeAdvance() {
    schedules.beforeAdvance();
    look();
  }

  void cancelled(TimerId id) {
    schedules.cancelled(id);
  }

  /** Reads the table at the next step of manual time. */
  void look() {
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

  /** Delivers the earliest timer that is due and not locked, or else waits for the next. */
  private void step() {
    List<Due> heads =
        new ArrayList<>(
            store.onCallersThread(queues -> queues.dueBy(handlers.names(), DueTimes.END, 1)));
    heads.sort(Comparator.comparing(Due::at).thenComparing(due -> due.queue().name()));
    for (Due head : heads) {
      Instant now = clock.instant();
      if (head.at().isAfter(now)) {
        steps.schedule(NEXT, Duration.between(now, head.at()));
        break;
      }
      List<Claim> claims =
          store.onCallersThread(queues -> queues.claim(instance, head.queue(), now, 1));
      if (!claims.isEmpty()) {
        deliver(new Run(claims.get(0)));
        look();
        return;
      }
    }
    schedules.caughtUp();
  }

  private void deliver(Run run) {
    delivery.deliver(run);
    Map<TimerId, Outcome> outcome = Map.of(run.claim.id(), requireNonNull(run.outcome()));
    store
        .onCallersThread(queues -> Settlement.write(queues, instance, outcome))
        .parked()
        .forEach(application::announce);
  }
}
