package io.timewheel.spring.durable.internal;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

  void hold(Run run) {
    runs.put(run.claim.id(), run);
    claimedSinceHeartbeat.set(true);
  }

  /** Whether it has held a claim since the last call. An idle instance has nothing to prove. */
  boolean owesHeartbeat() {
    return claimedSinceHeartbeat.getAndSet(false) || !runs.isEmpty();
  }

  /** The claims whose handlers are still at work. */
  List<Claim> running() {
    return runs.values().stream()
        .filter(run -> run.outcome() == null)
        .map(run -> run.claim)
        .toList();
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
