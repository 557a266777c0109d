package io.timewheel.spring.durable.internal;

import java.time.Duration;
import java.util.Comparator;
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
  private final Map<String, Integer> runningByName = new HashMap<>();
  private final Set<String> namesWithRecentRuns = new HashSet<>();
  private int free;
  private @Nullable String nameOnTrial;

  Shares(int threads, int names, Function<String, Policy> policies, Duration trial) {
    this.threads = threads;
    this.policies = policies;
    this.trial = trial;
    this.mostForOneName = names > 1 ? Math.max(1, threads - 1) : threads;
    this.free = threads;
  }

  /** Gives out no more than this many further threads. */
  void limitTo(int limit) {
    free = Math.min(free, limit);
  }

  /** The queue to claim from next, or null if none has room. Of equals, it is the earliest. */
  @Nullable TimerQueue neediest(List<TimerQueue> queues) {
    return queues.stream()
        .filter(queue -> room(queue, queues) > 0)
        .min(Comparator.comparingInt(queue -> running(queue.name())))
        .orElse(null);
  }

  /** How many threads to give one of these queues, leaving the others their part. */
  int share(TimerQueue queue, List<TimerQueue> queues) {
    int rivals = (int) queues.stream().filter(other -> room(other, queues) > 0).count();
    return Math.min(room(queue, queues), Math.max(1, free / rivals));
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

  private int room(TimerQueue queue, List<TimerQueue> queues) {
    String name = queue.name();
    int most = Math.min(mostForOneName, policies.apply(name).concurrency());
    int room = Math.min(free, most - running(name));
    if (queue.status() == Status.SUSPECT) {
      return nameOnTrial != null || namesWithRecentRuns.contains(name) ? 0 : Math.min(room, 1);
    }
    boolean makesWay =
        nameOnTrial == null
            ? queues.contains(new TimerQueue(name, Status.SUSPECT))
            : nameOnTrial.equals(name);
    return makesWay ? 0 : room;
  }

  private int running(String name) {
    return runningByName.getOrDefault(name, 0);
  }
}
