package io.timewheel.spring.durable.internal;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Divides the free threads among the queues that have due timers, for one round of claims.
 *
 * <p>The name with the fewest running goes first. While there are several names none gets the last
 * thread, so a name whose handlers hang cannot stop the others. Suspects run one at a time, so that
 * the next crash is blamed on one of them alone.
 */
final class Shares {
  final int threads;
  private final Function<String, Policy> policies;
  private final int mostForOneName;
  private final Map<String, Integer> runningByName = new HashMap<>();
  private int free;
  private boolean suspectRunning;

  Shares(int threads, int names, Function<String, Policy> policies) {
    this.threads = threads;
    this.policies = policies;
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
        .filter(queue -> room(queue) > 0)
        .min(Comparator.comparingInt(queue -> running(queue.name())))
        .orElse(null);
  }

  /** How many threads to give one of these queues, leaving the others their part. */
  int share(TimerQueue queue, List<TimerQueue> queues) {
    int rivals = (int) queues.stream().filter(other -> room(other) > 0).count();
    return Math.min(room(queue), Math.max(1, free / rivals));
  }

  /** Counts a thread as taken, by the batch that starts with this claim. */
  void count(Claim claim) {
    free--;
    runningByName.merge(claim.id().name(), 1, Integer::sum);
    suspectRunning |= claim.state().status() == Status.SUSPECT;
  }

  private int room(TimerQueue queue) {
    int most = Math.min(mostForOneName, policies.apply(queue.name()).concurrency());
    int room = Math.min(free, most - running(queue.name()));
    if (queue.status() == Status.SUSPECT) {
      return suspectRunning ? 0 : Math.min(room, 1);
    }
    return room;
  }

  private int running(String name) {
    return runningByName.getOrDefault(name, 0);
  }
}
