package io.timewheel.spring.durable.internal;

import io.timewheel.spring.durable.DurableTimers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Writes this instance's heartbeat, and releases the claims of instances that have stopped writing
 * theirs.
 *
 * <p>A heartbeat is a counter in a row of its own, so it meets no lock on a timer and changes no
 * row that a handler's transaction reads. Death is judged by that counter standing still over
 * several looks in a row, with no clock involved. A look that fails starts the count again, because
 * an outage silences the living too.
 */
final class Liveness {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  /** By default looks are 3 s apart, so the first and the last of these are 15 s apart. */
  private static final int EQUAL_LOOKS_FOR_DEAD = 6;

  /** Two heartbeats short of the time after which others take over. */
  private static final int MISSED_BEATS_TO_GIVE_UP = 5;

  private final ClaimStore store;
  private final Instance instance;
  private final Dispatcher dispatcher;
  private final long giveUpNanos;
  private final Consumer<Settlement> onSettled;
  private final Outage beating =
      new Outage("write the heartbeat that keeps other instances from this one's durable timers");
  private final Outage watching = new Outage("look for the durable timers of dead instances");

  /** In how many looks in a row each thing was seen. Only {@link #watch} uses it. */
  private Map<Sighting, Integer> timesSeen = Map.of();

  /** When this instance last stored a heartbeat, or owed none. */
  private volatile long heardAtNanos = System.nanoTime();

  Liveness(
      ClaimStore store,
      Instance instance,
      Dispatcher dispatcher,
      Timing timing,
      Consumer<Settlement> onSettled) {
    this.store = store;
    this.instance = instance;
    this.dispatcher = dispatcher;
    this.giveUpNanos = timing.heartbeat().toNanos() * MISSED_BEATS_TO_GIVE_UP;
    this.onSettled = onSettled;
  }

  void beat() {
    if (!instance.owesHeartbeat()
        || beating.attempt(() -> store.beat(instance.id, instance.beats.incrementAndGet()))) {
      heardAtNanos = System.nanoTime();
    }
  }

  /** Never waits for the database, so that it comes before a takeover whatever holds that up. */
  void giveUpIfShutOut() {
    if (store.isShutOut() && System.nanoTime() - heardAtNanos >= giveUpNanos) {
      instance.runs.values().forEach(run -> run.interrupt(Run.Interruption.SILENCE));
    }
  }

  void watch() {
    if (!dispatcher.isStopping() && !watching.attempt(this::look)) {
      timesSeen = Map.of();
    }
  }

  private void look() {
    Map<Sighting, Integer> seen = new HashMap<>();
    List<TimerId> own = new ArrayList<>();
    Map<Sighting, Map<TimerId, Outcome>> ofTheDead = new HashMap<>();
    List<Sighting> idleHeartbeats = new ArrayList<>();
    for (Sighting sighting : store.sightings()) {
      int times = timesSeen.getOrDefault(sighting, 0) + 1;
      seen.put(sighting, times);
      TimerId claimed = sighting.claimed();
      if (claimed != null && sighting.instance().equals(instance.id)) {
        own.add(claimed);
      } else if (claimed != null && times >= EQUAL_LOOKS_FOR_DEAD) {
        ofTheDead
            .computeIfAbsent(
                new Sighting(sighting.instance(), sighting.beats(), null), dead -> new HashMap<>())
            .put(claimed, new Outcome.Crashed());
      } else if (times > EQUAL_LOOKS_FOR_DEAD) {
        idleHeartbeats.add(sighting);
      }
    }
    timesSeen = seen;
    ofTheDead.forEach(this::release);
    idleHeartbeats.forEach(idle -> store.forget(idle.instance(), idle.beats()));
    dispatcher.giveBackStrays(own);
  }

  /** Does nothing if the instance has shown life since the look, which may be a while ago. */
  private void release(Sighting heartbeat, Map<TimerId, Outcome> outcomes) {
    String dead = heartbeat.instance();
    Settlement settlement =
        store.inTransaction(
            transaction ->
                Settlement.write(
                    transaction,
                    dead,
                    transaction.beatsOf(dead) == heartbeat.beats() ? outcomes : Map.of()));
    onSettled.accept(settlement);
    settlement
        .released()
        .forEach(
            (id, state) -> {
              if (state.status() == Status.PARKED) {
                logger.error(
                    "Durable timer "
                        + id
                        + " is parked, because "
                        + state.crashes()
                        + " instances in a row died while running it: see DurableTimers.retry");
              } else {
                logger.warn(
                    "Durable timer "
                        + id
                        + " will run again, because instance "
                        + dead
                        + " went silent while running it");
              }
            });
  }
}
