package io.timewheel.spring.durable.internal.delivery;

import io.timewheel.spring.durable.internal.handler.DurableSettings;
import io.timewheel.spring.durable.internal.handler.Policy;
import io.timewheel.spring.durable.internal.model.Claim;
import io.timewheel.spring.durable.internal.model.Status;
import io.timewheel.spring.durable.internal.model.TimerQueue;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Divides the free threads among the queues that have due timers, for one round of claims.
 *
 * <p>The name with the fewest running goes first. While there are several names none gets the last
 * thread, so a name whose handlers hang cannot stop the others.
 *
 * <p>Suspects are tried one at a time, and with no other timer of their name, so that the next
 * crash is blamed on the right one. A run that has lasted long without a crash no longer counts for
 * this, or one that hangs would hold up all the rest.
 */
final class Shares {
  final int threads;
  private final Function<String, Policy> policies;
  private final Duration trial;
  private final int mostForOneName;
  private final Set<TimerQueue> queues;
  private final Map<String, Integer> runningByName = new HashMap<>();
  private final Set<String> namesWithRecentRuns = new HashSet<>();
  private int free;
  private @Nullable String nameOnTrial;

  /** Claims from one queue for some threads. */
  interface Claimer {
    /** Returns false if the queue has no more due timers. It must {@link #count} what it takes. */
    boolean claim(TimerQueue queue, int threads);
  }

  /** Takes over the set of queues. Of equals, the earliest in it goes first. */
  Shares(DurableSettings settings, int names, Duration trial, Set<TimerQueue> queues) {
    this.threads = settings.threads();
    this.policies = settings::policyOf;
    this.trial = trial;
    this.mostForOneName = names > 1 ? Math.max(1, threads - 1) : threads;
    this.queues = queues;
    this.free = threads;
  }

  /** Counts a thread as taken, by the batch that starts with this claim. */
  void count(Claim claim, Duration age) {
    String name = claim.id().name();
    free--;
    runningByName.merge(name, 1, Integer::sum);
    if (age.compareTo(trial) < 0) {
      namesWithRecentRuns.add(name);
      if (claim.state().status() == Status.SUSPECT) {
        nameOnTrial = name;
      }
    }
  }

  boolean hasAnyToGive() {
    return free > 0 && queues.stream().anyMatch(queue -> room(queue) > 0);
  }

  /** Each pass serves all the queues whose names have the fewest running. */
  void divide(Claimer claimer) {
    while (hasAnyToGive()) {
      List<TimerQueue> candidates = queues.stream().filter(queue -> room(queue) > 0).toList();
      int fewest = candidates.stream().mapToInt(this::running).min().orElseThrow();
      int rivals = candidates.size();
      for (TimerQueue queue : candidates) {
        if (free > 0 && running(queue) == fewest && room(queue) > 0) {
          int share = Math.min(room(queue), Math.max(1, free / rivals--));
          if (!claimer.claim(queue, share)) {
            queues.remove(queue);
          }
        }
      }
    }
  }

  private int room(TimerQueue queue) {
    String name = queue.name();
    int most = Math.min(mostForOneName, policies.apply(name).concurrency());
    int room = Math.min(free, most - running(queue));
    if (queue.status() == Status.SUSPECT) {
      return nameOnTrial != null || namesWithRecentRuns.contains(name) ? 0 : Math.min(room, 1);
    }
    boolean makesWay =
        nameOnTrial == null
            ? queues.contains(new TimerQueue(name, Status.SUSPECT))
            : nameOnTrial.equals(name);
    return makesWay ? 0 : room;
  }

  private int running(TimerQueue queue) {
    return runningByName.getOrDefault(queue.name(), 0);
  }
}
