package io.timewheel.spring.durable.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.timewheel.spring.durable.DurableTimers;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Takes and ends this instance's claims. Each round is one transaction, which stores the outcomes
 * of finished runs and claims due timers for the free threads. An outcome that cannot be stored is
 * kept for the next round, and its claim stays alive meanwhile.
 */
final class Dispatcher {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  /** A round that takes longer is waiting for a database that is out of reach. */
  private static final long ROUND_WAIT_SECONDS = 2;

  private final ClaimStore store;
  private final Instance instance;
  private final Supplier<Shares> newShares;
  private final InstantSource clock;
  private final Consumer<Settlement> onSettled;
  private final Map<String, Pace> paces = new ConcurrentHashMap<>();
  private final DueQueues due = new DueQueues();
  private final Outage outage = new Outage("claim or complete durable timers");

  /** Held from before a claim is stored until it is in {@link Instance#runs}. */
  private final ReentrantLock lock = new ReentrantLock(/* fair= */ true);

  private volatile boolean stopping;

  /** The claims are grouped by the thread that is to run them. */
  private record Round(Settlement settlement, List<List<Claim>> claims) {}

  Dispatcher(
      ClaimStore store,
      Instance instance,
      Supplier<Shares> newShares,
      InstantSource clock,
      Consumer<Settlement> onSettled) {
    this.store = store;
    this.instance = instance;
    this.newShares = newShares;
    this.clock = clock;
    this.onSettled = onSettled;
  }

  /** Makes a later round look at a queue. */
  void markDue(TimerQueue queue) {
    due.add(queue);
  }

  /** Does a round, and returns at most {@code limit} new batches for the caller to start. */
  List<Batch> nextBatches(int limit) {
    if (stopping) {
      return List.of();
    }
    lock.lock();
    try {
      return stopping ? List.of() : round(limit);
    } finally {
      lock.unlock();
    }
  }

  /** Makes {@link #nextBatches} do nothing from now on, and lets a round in progress end. */
  void stopClaiming() {
    stopping = true;
    storeOutcomes();
  }

  boolean isStopping() {
    return stopping;
  }

  /** Does a round that claims nothing, unless another is stuck. */
  void storeOutcomes() {
    try {
      if (lock.tryLock(ROUND_WAIT_SECONDS, SECONDS)) {
        try {
          round(0);
        } finally {
          lock.unlock();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Gives back those of this instance's stored claims that it knows nothing of. They come about
   * when a round is committed but the connection breaks before the answer.
   */
  void giveBackStrays(Collection<TimerId> storedClaims) {
    lock.lock();
    try {
      Map<TimerId, Outcome> strays = new HashMap<>();
      storedClaims.forEach(id -> strays.put(id, new Outcome.GivenBack()));
      strays.keySet().removeAll(instance.runs.keySet());
      if (!strays.isEmpty()) {
        onSettled.accept(
            store.inTransaction(transaction -> Settlement.write(transaction, instance.id, strays)));
      }
    } finally {
      lock.unlock();
    }
  }

  private List<Batch> round(int limit) {
    // The threads before the outcomes, so that none is reused with its outcomes unstored.
    Shares shares = newShares.get();
    for (Batch batch : instance.batches()) {
      shares.count(batch.first(), batch.age());
      batch.giveBackRestIfLate();
    }
    shares.limitTo(limit);
    Map<TimerId, Outcome> outcomes = instance.outcomes();
    List<TimerQueue> queues = due.list();
    if (outcomes.isEmpty() && shares.neediest(queues) == null) {
      return List.of();
    }
    List<Batch> started = new ArrayList<>();
    store.keepConnection();
    boolean stored =
        outage.attempt(
            () -> {
              Round round =
                  store.inTransaction(
                      transaction ->
                          new Round(
                              Settlement.write(transaction, instance.id, outcomes),
                              claim(transaction, shares, queues)));
              end(round.settlement());
              round.claims().forEach(claims -> hold(claims, started));
            });
    if (!stored) {
      due.addAll(queues);
    }
    if (instance.runs.isEmpty()) {
      store.returnConnection();
    }
    return started;
  }

  private List<List<Claim>> claim(
      ClaimStore.Transaction transaction, Shares shares, List<TimerQueue> dueQueues) {
    List<TimerQueue> queues = new ArrayList<>(dueQueues);
    List<List<Claim>> claims = new ArrayList<>();
    for (TimerQueue queue = shares.neediest(queues);
        queue != null;
        queue = shares.neediest(queues)) {
      int share = shares.share(queue, queues);
      Pace pace = paces.computeIfAbsent(queue.name(), name -> new Pace(shares.threads));
      int wanted = share * (queue.status() == Status.SUSPECT ? 1 : pace.batchSize());
      due.remove(queue); // Before the clock is read, so that a wake-up for a later time is kept.
      List<Claim> taken = transaction.claim(instance.id, queue, clock.instant(), wanted);
      taken.forEach(this::outdateEarlierRun);
      for (List<Claim> hand : deal(taken, share)) {
        shares.count(hand.get(0), Duration.ZERO);
        claims.add(hand);
      }
      if (taken.size() < wanted) {
        queues.remove(queue);
      } else {
        due.add(queue);
      }
    }
    return claims;
  }

  /** Before the commit, since that can succeed with no answer. */
  private void outdateEarlierRun(Claim claim) {
    Run earlier = instance.runs.get(claim.id());
    if (earlier != null) {
      earlier.claimedAgain();
    }
  }

  /** Like cards, so that the earliest claims start first. */
  private static List<List<Claim>> deal(List<Claim> claims, int threads) {
    List<List<Claim>> hands = new ArrayList<>();
    for (int i = 0; i < claims.size(); i++) {
      if (i < threads) {
        hands.add(new ArrayList<>());
      }
      hands.get(i % threads).add(claims.get(i));
    }
    return hands;
  }

  private void end(Settlement settlement) {
    settlement.ended().forEach(instance.runs::remove);
    onSettled.accept(settlement);
    for (TimerId id : settlement.lost()) {
      logger.warn(
          "This instance no longer held durable timer "
              + id
              + " when its run ended, so it may be delivered again");
    }
  }

  private void hold(List<Claim> claims, List<Batch> started) {
    List<Run> runs = new ArrayList<>();
    for (Claim claim : claims) {
      if (!instance.runs.containsKey(claim.id())) {
        Run run = new Run(claim);
        instance.hold(run);
        runs.add(run);
      }
    }
    if (!runs.isEmpty()) {
      Batch batch = new Batch(runs, requireNonNull(paces.get(claims.get(0).id().name())));
      instance.started(batch);
      started.add(batch);
    }
  }
}
