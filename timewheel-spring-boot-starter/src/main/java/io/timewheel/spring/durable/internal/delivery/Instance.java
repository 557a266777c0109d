package io.timewheel.spring.durable.internal.delivery;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.timewheel.spring.durable.internal.cluster.Identity;
import io.timewheel.spring.durable.internal.model.Ending;
import io.timewheel.spring.durable.internal.model.Holder;
import io.timewheel.spring.durable.internal.model.TimerId;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.util.CollectionUtils;

/**
 * The claims that this application holds. It outlives a stop and a start, as a handler that ignores
 * its interrupt does.
 */
public final class Instance {
  /** How the store knows this application. */
  public final Identity identity = new Identity();

  /** Only the dispatcher adds timers to this, under its lock. */
  final Map<TimerId, Run> runs = new ConcurrentHashMap<>();

  private final AtomicBoolean claimedSinceHeartbeat = new AtomicBoolean();

  @GuardedBy("this")
  private final Set<Batch> batches = new HashSet<>();

  /** Keeps a timer that waits in a batch here from starting. */
  public void withdraw(TimerId id) {
    Run run = runs.get(id);
    if (run != null) {
      run.giveBackUnlessStarted();
    }
  }

  /** The same for one claim. Returns whether its handler is now sure not to start. */
  public boolean withdraw(TimerId id, Holder holder) {
    Run run = runs.get(id);
    return run != null
        && run.claim.holder().isSameAs(holder)
        && (run.giveBackUnlessStarted() || run.isGivenBack());
  }

  /**
   * Returns false if an earlier run of the timer is still going on here. That happens after this
   * instance has been taken for dead, and while a handler that has committed runs its callbacks.
   */
  boolean hold(Run run) {
    claimedSinceHeartbeat.set(true);
    return run.equals(
        runs.merge(
            run.timer(),
            run,
            (earlier, later) -> {
              later.giveBackUnlessStarted();
              earlier.laterClaim = later;
              return earlier;
            }));
  }

  /** Drops the run of a timer, whose ending has been stored. */
  void forget(TimerId id) {
    runs.computeIfPresent(id, (timer, run) -> run.laterClaim);
  }

  /** Whether it has held a claim since the last call. An idle instance has nothing to prove. */
  boolean owesHeartbeat() {
    return claimedSinceHeartbeat.getAndSet(false) || !runs.isEmpty();
  }

  synchronized void started(Batch batch) {
    batches.add(batch);
  }

  synchronized void ended(Batch batch) {
    batches.remove(batch);
    notifyAll();
  }

  /** The batches that hold a thread. */
  synchronized List<Batch> batches() {
    return List.copyOf(batches);
  }

  /** Waits until no batch holds a thread, or the time is up. */
  synchronized void awaitIdle(Duration most) {
    long end = System.nanoTime() + most.toNanos();
    try {
      while (!batches.isEmpty() && end - System.nanoTime() > 0) {
        NANOSECONDS.timedWait(this, end - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** The endings that are yet to be stored. */
  Map<TimerId, Ending> endings() {
    Map<TimerId, Ending> endings = CollectionUtils.newHashMap(runs.size());
    runs.forEach(
        (timer, run) -> {
          Ending ending = run.ending();
          if (ending != null) {
            endings.put(timer, ending);
          }
        });
    return endings;
  }
}
