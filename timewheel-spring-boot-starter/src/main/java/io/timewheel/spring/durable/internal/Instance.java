package io.timewheel.spring.durable.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * This application's identity in the store, and the claims that it holds. It outlives a stop and a
 * start, as a handler that ignores its interrupt does.
 */
final class Instance {
  final String id = UUID.randomUUID().toString();

  /** Only the dispatcher changes this, under its lock. */
  final Map<TimerId, Run> runs = new ConcurrentHashMap<>();

  final AtomicLong beats = new AtomicLong();

  private final AtomicBoolean claimedSinceHeartbeat = new AtomicBoolean();

  @GuardedBy("this")
  private final Set<Batch> batches = new HashSet<>();

  void hold(Run run) {
    runs.put(run.claim.id(), run);
    claimedSinceHeartbeat.set(true);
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

  /** The outcomes that are yet to be stored. */
  Map<TimerId, Outcome> outcomes() {
    Map<TimerId, Outcome> outcomes = new HashMap<>();
    runs.forEach(
        (timer, run) -> {
          Outcome outcome = run.outcome();
          if (outcome != null) {
            outcomes.put(timer, outcome);
          }
        });
    return outcomes;
  }
}
