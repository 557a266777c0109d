package io.timewheel.spring.durable.internal.delivery;

import io.timewheel.spring.durable.internal.cluster.Identity;
import io.timewheel.spring.durable.internal.model.Claim;
import io.timewheel.spring.durable.internal.model.ClaimRows;
import io.timewheel.spring.durable.internal.model.Due;
import io.timewheel.spring.durable.internal.model.NameState;
import io.timewheel.spring.durable.internal.model.Rows;
import io.timewheel.spring.durable.internal.model.Status;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerQueue;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The claims of one round, which count only once its transaction is committed. */
final class Claiming {

  /** When each queue that has been emptied has its next timer. */
  final List<Due> nextDue = new ArrayList<>();

  /** Due timers that a claim has skipped. */
  final Map<TimerId, TimerQueue> skipped = new HashMap<>();

  private final Identity identity;
  private final InstantSource clock;
  private final DueQueues due;
  private final Shares shares;
  private final Function<String, Pace> paces;
  private final List<Due> visited = new ArrayList<>();
  private final List<List<Claim>> batches = new ArrayList<>();
  private Map<String, NameState> names = Map.of();

  Claiming(
      Identity identity,
      InstantSource clock,
      DueQueues due,
      Shares shares,
      Function<String, Pace> paces) {
    this.identity = identity;
    this.clock = clock;
    this.due = due;
    this.shares = shares;
    this.paces = paces;
  }

  void claim(Rows rows) {
    if (shares.hasAnyToGive()) {
      names = rows.names().withInterruptions();
      shares.divide((queue, threads) -> claim(rows.claims(), queue, threads));
    }
  }

  /**
   * The runs, grouped by the thread that is to make them. Their age counts from this call, so a
   * slow commit does not make them late.
   */
  List<List<Run>> runs() {
    return batches.stream()
        .map(
            batch ->
                batch.stream().map(claim -> new Run(claim, stateOf(claim.id().name()))).toList())
        .toList();
  }

  /** After a failure, makes a later round look at the same queues. */
  void undo() {
    visited.forEach(due::add);
  }

  private boolean claim(ClaimRows rows, TimerQueue queue, int threads) {
    NameState name = stateOf(queue.name());
    int wanted =
        threads * (queue.status() == Status.SUSPECT ? 1 : paces.apply(queue.name()).batchSize());
    // Before the clock is read, so that a wake-up for a later time is kept.
    Instant from = due.remove(queue);
    visited.add(new Due(queue, from));
    Instant now = clock.instant();
    List<Claim> taken =
        rows.claim(identity.nextClaim(now), queue, from, name.claimableUntil(now), wanted);
    spreadOverThreads(taken, threads);
    if (taken.size() == wanted) {
      due.add(new Due(queue, taken.get(wanted - 1).state().dueAt()));
      return true;
    }
    if (!name.paused()) {
      rows.nextAfter(queue, now).ifPresent(nextDue::add);
      due.takeOverdue(queue)
          .ifPresent(
              head -> rows.dueBetween(queue, head, now).forEach(id -> skipped.put(id, queue)));
    }
    return false;
  }

  /** In turn, so that the earliest claims start first. */
  private void spreadOverThreads(List<Claim> claims, int threads) {
    int first = batches.size();
    for (int i = 0; i < claims.size(); i++) {
      if (i < threads) {
        batches.add(new ArrayList<>());
        shares.count(claims.get(i), Duration.ZERO);
      }
      batches.get(first + i % threads).add(claims.get(i));
    }
  }

  private NameState stateOf(String name) {
    return names.getOrDefault(name, NameState.PLAIN);
  }
}
