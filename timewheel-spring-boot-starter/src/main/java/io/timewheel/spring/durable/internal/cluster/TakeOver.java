package io.timewheel.spring.durable.internal.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.timewheel.spring.durable.DurableRun;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.handler.Policy;
import io.timewheel.spring.durable.internal.model.ClaimStore;
import io.timewheel.spring.durable.internal.model.DueTimes;
import io.timewheel.spring.durable.internal.model.Ending;
import io.timewheel.spring.durable.internal.model.HeartbeatRows.Beat;
import io.timewheel.spring.durable.internal.model.Holder;
import io.timewheel.spring.durable.internal.model.Outage;
import io.timewheel.spring.durable.internal.model.Outcome;
import io.timewheel.spring.durable.internal.model.Rows;
import io.timewheel.spring.durable.internal.model.Settlement;
import io.timewheel.spring.durable.internal.model.Status;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerState;
import io.timewheel.spring.durable.internal.model.Transactions;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Releases the claims of instances that have stopped writing heartbeats.
 *
 * <p>An instance is dead when its heartbeat and its claim have stood still over several looks in a
 * row. A look that fails starts the count again, because an outage silences the living too.
 */
public final class TakeOver {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  /** By default looks are 3 s apart, so the first and the last of these are 15 s apart. */
  private static final int EQUAL_LOOKS_FOR_DEAD = 6;

  private final ClaimStore store;
  private final LockQueue lockQueue;
  private final Identity identity;
  private final Function<String, Policy> policies;
  private final InstantSource clock;
  private final Consumer<Map<TimerId, Holder>> onOwnClaims;
  private final Consumer<Settlement> onSettled;
  private final Outage outage = new Outage("look for the durable timers of dead instances");

  private final Sightings<StoredClaim> sightings = new Sightings<>();

  /** One claim of an instance, or with none the instance itself. */
  private record StoredClaim(Beat beat, @Nullable TimerId timer, @Nullable Holder holder) {}

  /** {@code onOwnClaims} is told after each look what the store says that this instance holds. */
  public TakeOver(
      ClaimStore store,
      LockQueue lockQueue,
      Identity identity,
      Function<String, Policy> policies,
      InstantSource clock,
      Consumer<Map<TimerId, Holder>> onOwnClaims,
      Consumer<Settlement> onSettled) {
    this.store = store;
    this.lockQueue = lockQueue;
    this.identity = identity;
    this.policies = policies;
    this.clock = clock;
    this.onOwnClaims = onOwnClaims;
    this.onSettled = onSettled;
  }

  /** Makes one look. Calls must not overlap. */
  public void watch() {
    if (!outage.attempt(this::look)) {
      sightings.forget();
    }
  }

  private void look() {
    Map<Beat, Map<TimerId, Holder>> instances = store.run(rows -> rows.heartbeats().withClaims());
    sightings.nextLook();
    instances.forEach(
        (beat, claims) -> {
          int quietLooks = sightings.count(new StoredClaim(beat, null, null));
          Map<TimerId, Holder> abandoned = new HashMap<>(claims);
          abandoned
              .entrySet()
              .removeIf(
                  claim ->
                      sightings.count(new StoredClaim(beat, claim.getKey(), claim.getValue()))
                          < EQUAL_LOOKS_FOR_DEAD);
          if (claims.isEmpty() && quietLooks > EQUAL_LOOKS_FOR_DEAD) {
            store.run(Rows.change(rows -> rows.heartbeats().forget(beat)));
          } else if (beat.instance().equals(identity.id())) {
            onOwnClaims.accept(claims);
          } else if (!abandoned.isEmpty()) {
            takeOver(beat, abandoned);
          }
        });
  }

  /** Whatever is locked keeps none of the other claims waiting. */
  private void takeOver(Beat beat, Map<TimerId, Holder> claims) {
    store.run(
        rows ->
            claims
                .entrySet()
                .removeIf(claim -> rows.receipts().isUndecided(claim.getKey(), claim.getValue())));
    claims.keySet().retainAll(release(beat, claims, store));
    claims.forEach(
        (id, holder) -> lockQueue.add(id, locked -> release(beat, Map.of(id, holder), locked)));
  }

  /**
   * Returns the claims that it could not lock. Does nothing if the instance has shown life since
   * the look, which may be a while ago.
   */
  private Set<TimerId> release(Beat beat, Map<TimerId, Holder> claims, Transactions transactions) {
    Instant now = clock.instant();
    Settlement settlement =
        transactions.inTransaction(
            rows -> {
              Map<TimerId, Ending> endings = new HashMap<>();
              if (rows.heartbeats().of(beat.instance()).equals(beat)) {
                rows.claims()
                    .find(claims.keySet())
                    .forEach(
                        (id, state) ->
                            endings.put(id, crash(id, state, requireNonNull(claims.get(id)), now)));
              }
              return Settlement.writeUnlocked(rows, endings, now);
            });
    onSettled.accept(settlement);
    settlement.released().forEach((id, state) -> log(id, state, beat.instance()));
    return settlement.left();
  }

  private Ending crash(TimerId id, TimerState state, Holder holder, Instant now) {
    Policy policy = policies.apply(id.name());
    Instant started = requireNonNullElse(holder.since(), now);
    var run =
        new DurableRun(
            id.name(),
            id.key(),
            state.firstDueAt(),
            started,
            DueTimes.elapsed(started, now),
            holder.instance(),
            state.attempts() + 1,
            DurableRun.Outcome.INTERRUPTED,
            "The instance went silent");
    return new Ending(
        holder,
        new Outcome.Crashed(),
        policy.keeps(run.outcome(), state) ? run : null,
        new Outcome.Done(now, policy.catchesUp()));
  }

  private static void log(TimerId id, TimerState state, String dead) {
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
  }
}
