package io.timewheel.spring.durable.internal.cluster;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.handler.DeclaredSchedule;
import io.timewheel.spring.durable.internal.handler.Handlers;
import io.timewheel.spring.durable.internal.handler.Policy;
import io.timewheel.spring.durable.internal.model.Arming;
import io.timewheel.spring.durable.internal.model.ClaimStore;
import io.timewheel.spring.durable.internal.model.Due;
import io.timewheel.spring.durable.internal.model.NameState;
import io.timewheel.spring.durable.internal.model.Outage;
import io.timewheel.spring.durable.internal.model.Recurrence;
import io.timewheel.spring.durable.internal.model.Rows;
import io.timewheel.spring.durable.internal.model.Status;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerQueue;
import io.timewheel.spring.durable.internal.model.TimerState;
import io.timewheel.spring.durable.internal.model.TimerStore;
import io.timewheel.spring.durable.internal.model.Timing;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Stores the schedules of this instance's {@link DurableScheduled} methods, and confirms them for
 * as long as it lives.
 *
 * <p>The instance that starts last overwrites the others' schedule. They leave it alone while
 * anyone confirms it, so theirs comes back only when that version has been withdrawn.
 */
public final class Declarations {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  /** By default looks are 3 s apart. */
  private static final int UNCONFIRMED_LOOKS_FOR_WITHDRAWN = 10;

  private final TimerStore store;
  private final Handlers handlers;
  private final Function<String, Policy> policies;
  private final Timing timing;
  private final Consumer<Due> onStored;
  private final Set<String> loggedAsUndeclared = ConcurrentHashMap.newKeySet();
  private final Outage outage = new Outage("confirm the schedules of the durable timers");

  private final Sightings<Rival> sightings = new Sightings<>();

  /** The schedule of another version, and when an instance last confirmed it. */
  private record Rival(String name, String recurrence, @Nullable Instant seenAt) {}

  /** {@code onStored} is told the first time of each schedule after its commit. */
  public Declarations(
      TimerStore store,
      Handlers handlers,
      Function<String, Policy> policies,
      Timing timing,
      Consumer<Due> onStored) {
    this.store = store;
    this.handlers = handlers;
    this.policies = policies;
    this.timing = timing;
    this.onStored = onStored;
  }

  /**
   * Tells the cluster that this instance begins to handle a name, and on which schedule, if any.
   */
  public void declare(String name) {
    if (!needsConfirming(name)) {
      return;
    }
    Instant now = timing.clock().instant();
    Instant lately =
        policies.apply(name).skipsMissedRuns() ? now.minus(timing.watch().multipliedBy(2)) : null;
    store.writeApart(Rows.change(rows -> rows.names().arrive(name, now, lately)), () -> {});
    DeclaredSchedule schedule = handlers.get(name).schedule;
    if (schedule != null) {
      store(schedule, now);
    }
  }

  /** Makes one look. Calls must not overlap. */
  public void confirm(ClaimStore claims) {
    if (!outage.attempt(() -> look(claims))) {
      sightings.forget();
    }
  }

  /** Logs, once each, the stored jobs that no live instance declares. */
  public void logUndeclared(Rows rows) {
    logUndeclared(rows.timers().declared(), rows.names().all());
  }

  private void look(ClaimStore claims) {
    Map<String, TimerState> stored = claims.run(rows -> rows.timers().declared());
    Map<String, NameState> names =
        stored.isEmpty() ? Map.of() : claims.run(rows -> rows.names().all());
    List<String> agreed = new ArrayList<>();
    List<String> withdrawn = new ArrayList<>();
    sightings.nextLook();
    for (String name : handlers.names()) {
      String rival = otherRecurrence(name, stored.get(name));
      if (rival != null) {
        var unchanged = new Rival(name, rival, names.getOrDefault(name, NameState.PLAIN).seenAt());
        if (sightings.count(unchanged) >= UNCONFIRMED_LOOKS_FOR_WITHDRAWN) {
          withdrawn.add(name);
        }
      } else if (needsConfirming(name)) {
        agreed.add(name);
      }
    }
    if (!agreed.isEmpty()) {
      claims.inTransaction(
          Rows.change(rows -> rows.names().confirm(agreed, timing.clock().instant())));
    }
    for (String name : withdrawn) {
      store(requireNonNull(handlers.get(name).schedule), timing.clock().instant());
    }
    logUndeclared(stored, names);
  }

  private boolean needsConfirming(String name) {
    return handlers.get(name).schedule != null || policies.apply(name).skipsMissedRuns();
  }

  /** Null unless a job that is declared here is stored with another schedule. */
  private @Nullable String otherRecurrence(String name, @Nullable TimerState stored) {
    DeclaredSchedule schedule = handlers.get(name).schedule;
    return schedule == null
            || stored == null
            || schedule.recurrence(timing.clock()).text().equals(stored.recurrence())
        ? null
        : stored.recurrence();
  }

  private void store(DeclaredSchedule schedule, Instant now) {
    String name = schedule.name();
    Recurrence declared = schedule.recurrence(timing.clock());
    Arming first =
        Arming.withoutPayload(
            new TimerId(name, DurableScheduled.KEY), schedule.firstTime(timing.clock(), now));
    store
        .writeApart(
            rows -> rows.timers().putRecurring(first, declared, now),
            () -> onStored.accept(new Due(new TimerQueue(name, Status.WAITING), now)))
        .filter(former -> !former.equals(declared.text()))
        .ifPresent(
            former ->
                logger.info(
                    "The schedule of '"
                        + name
                        + "' changes from '"
                        + former
                        + "' to '"
                        + declared.text()
                        + "'"));
  }

  private void logUndeclared(Map<String, TimerState> stored, Map<String, NameState> names) {
    Instant lately = timing.clock().instant().minus(timing.undeclaredAfter());
    for (String name : stored.keySet()) {
      if (!handlers.declares(name)
          && !names.getOrDefault(name, NameState.PLAIN).seenSince(lately)
          && loggedAsUndeclared.add(name)) {
        logger.warn(
            "No live instance declares the @DurableScheduled job '"
                + name
                + "', so it does not run. If its method is gone, remove it on the Timewheel page or with DurableTimers.cancel(\""
                + name
                + "\", DurableScheduled.KEY)");
      }
    }
  }
}
