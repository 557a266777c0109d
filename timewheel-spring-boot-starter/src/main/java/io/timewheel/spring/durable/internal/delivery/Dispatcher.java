package io.timewheel.spring.durable.internal.delivery;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.cluster.LockQueue;
import io.timewheel.spring.durable.internal.model.ClaimStore;
import io.timewheel.spring.durable.internal.model.Due;
import io.timewheel.spring.durable.internal.model.DueTimes;
import io.timewheel.spring.durable.internal.model.Ending;
import io.timewheel.spring.durable.internal.model.Holder;
import io.timewheel.spring.durable.internal.model.Outage;
import io.timewheel.spring.durable.internal.model.Outcome;
import io.timewheel.spring.durable.internal.model.Rows;
import io.timewheel.spring.durable.internal.model.Settlement;
import io.timewheel.spring.durable.internal.model.Status;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerQueue;
import io.timewheel.spring.durable.internal.model.Timing;
import io.timewheel.spring.durable.internal.model.Transactions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Takes and ends this instance's claims. Each round is one transaction, which stores the endings of
 * finished runs and claims due timers for the free threads. An ending that cannot be stored is kept
 * for the next round, and its claim stays alive meanwhile.
 */
final class Dispatcher {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  /** A round that takes longer is waiting for a database that is out of reach. */
  private static final long ROUND_WAIT_SECONDS = 2;

  private final ClaimStore store;
  private final Instance instance;
  private final Application application;
  private final Timing timing;
  private final LockQueue lockQueue;
  private final Consumer<List<Batch>> onClaimed;
  private final Consumer<Due> onNextDue;
  private final Consumer<Settlement> onSettled;
  private final Map<String, Pace> paces = new ConcurrentHashMap<>();
  private final DueQueues due = new DueQueues();
  private final Outage outage = new Outage("claim or complete durable timers");

  /** Held from before a claim is stored until it is in {@link Instance#runs}. */
  private final ReentrantLock lock = new ReentrantLock(/* fair= */ true);

  private volatile boolean stopping;

  Dispatcher(
      ClaimStore store,
      Instance instance,
      Application application,
      Timing timing,
      LockQueue lockQueue,
      Consumer<List<Batch>> onClaimed,
      Consumer<Due> onNextDue,
      Consumer<Settlement> onSettled) {
    this.store = store;
    this.instance = instance;
    this.application = application;
    this.timing = timing;
    this.lockQueue = lockQueue;
    this.onClaimed = onClaimed;
    this.onNextDue = onNextDue;
    this.onSettled = onSettled;
  }

  /** Makes a later round look at a queue, from a time on. */
  void markDue(Due from) {
    due.add(from);
  }

  /** Makes a later round find out whether a timer that is already due is locked. */
  void markOverdue(Due head) {
    due.addOverdue(head);
  }

  /** Does a round, and hands on its new batches to be started. */
  void dispatch() {
    lock.lock();
    try {
      if (!stopping) {
        onClaimed.accept(round(due.list(), store));
      }
    } finally {
      lock.unlock();
    }
  }

  /** Makes {@link #dispatch} do nothing from now on, and lets a round in progress end. */
  void stopClaiming() {
    stopping = true;
    storeEndings();
  }

  boolean isStopping() {
    return stopping;
  }

  /** Does a round that claims nothing, unless another is stuck. */
  void storeEndings() {
    unlessStuck(() -> round(Set.of(), store));
  }

  /**
   * Gives back those of this instance's stored claims that it knows nothing of. They come about
   * when a round is committed but the connection breaks before the answer.
   */
  void giveBackStrays(Map<TimerId, Holder> storedClaims) {
    lock.lock();
    try {
      Instant now = timing.clock().instant();
      Map<TimerId, Ending> strays = new HashMap<>();
      storedClaims.forEach(
          (id, holder) -> strays.put(id, Ending.of(holder, new Outcome.Unstarted(now))));
      strays.keySet().removeAll(instance.runs.keySet());
      if (!strays.isEmpty()) {
        onSettled.accept(store.inTransaction(rows -> Settlement.writeUnlocked(rows, strays, now)));
      }
    } finally {
      lock.unlock();
    }
  }

  /** Does a round in a transaction that has the lock of a timer that others have had to skip. */
  private void queueFor(TimerId id, TimerQueue queue) {
    lockQueue.add(
        id,
        locked ->
            unlessStuck(
                () -> {
                  due.add(new Due(queue, DueTimes.AT_ONCE));
                  onClaimed.accept(round(stopping ? Set.of() : due.list(), locked));
                }));
  }

  private void unlessStuck(Runnable round) {
    try {
      if (lock.tryLock(ROUND_WAIT_SECONDS, SECONDS)) {
        try {
          round.run();
        } finally {
          lock.unlock();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private List<Batch> round(Set<TimerQueue> queues, Transactions transactions) {
    // The threads before the endings, so that none is reused with its endings unstored.
    Shares shares =
        new Shares(
            application.settings(),
            application.handlers().names().size(),
            timing.longRun(),
            queues);
    for (Batch batch : instance.batches()) {
      shares.count(batch.first(), batch.age());
      batch.giveBackRestIfLate();
    }
    Map<TimerId, Ending> endings = instance.endings();
    List<Batch> started = new ArrayList<>();
    if (!endings.isEmpty() || shares.hasAnyToGive()) {
      var claiming = new Claiming(instance.identity, timing.clock(), due, shares, this::paceOf);
      store.keepConnection();
      if (outage.attempt(
          () -> end(endings, transactions.inTransaction(rows -> write(rows, endings, claiming))))) {
        claiming.runs().forEach(runs -> hold(runs, started));
        claiming.nextDue.forEach(onNextDue);
        claiming.skipped.forEach(this::queueFor);
      } else {
        claiming.undo();
      }
    }
    if (instance.runs.isEmpty()) {
      store.returnConnection();
    }
    return started;
  }

  private Settlement write(Rows rows, Map<TimerId, Ending> endings, Claiming claiming) {
    Settlement settlement = Settlement.write(rows, endings, timing.clock().instant());
    claiming.claim(rows);
    return settlement;
  }

  private void end(Map<TimerId, Ending> endings, Settlement settlement) {
    for (TimerId id : endings.keySet()) {
      if (settlement.left().contains(id)) {
        queueFor(id, new TimerQueue(id.name(), Status.WAITING));
      } else {
        instance.forget(id);
        lockQueue.remove(id);
      }
    }
    onSettled.accept(settlement);
    for (TimerId id : settlement.lost()) {
      if (!(requireNonNull(endings.get(id)).outcome() instanceof Outcome.Unstarted)) {
        logger.warn(
            "This instance no longer held durable timer "
                + id
                + " when its run ended, so it may be delivered again");
      }
    }
  }

  private void hold(List<Run> runs, List<Batch> started) {
    List<Run> held = runs.stream().filter(instance::hold).toList();
    if (!held.isEmpty()) {
      Batch batch = new Batch(held, paceOf(held.get(0).claim.id().name()));
      instance.started(batch);
      started.add(batch);
    }
  }

  private Pace paceOf(String name) {
    return paces.computeIfAbsent(name, first -> new Pace(application.settings().threads()));
  }
}
