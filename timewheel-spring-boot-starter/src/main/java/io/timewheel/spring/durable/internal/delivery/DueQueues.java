package io.timewheel.spring.durable.internal.delivery;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.durable.internal.model.Due;
import io.timewheel.spring.durable.internal.model.TimerQueue;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The queues that may have due timers, the one that has waited longest for its turn first.
 *
 * <p>Each has a time to start from. While the database cannot yet discard finished timers, as under
 * a long transaction, a claim from the very front would pass over all of them.
 */
final class DueQueues {
  private final Map<TimerQueue, Instant> queues = new LinkedHashMap<>();

  /**
   * The first time of each queue that a look has found due, and that no claim has emptied since.
   */
  private final Map<TimerQueue, Instant> overdue = new HashMap<>();

  synchronized void addOverdue(Due head) {
    overdue.put(head.queue(), head.at());
  }

  synchronized Optional<Instant> takeOverdue(TimerQueue queue) {
    return Optional.ofNullable(overdue.remove(queue));
  }

  synchronized void add(Due from) {
    queues.merge(from.queue(), from.at(), (one, other) -> one.isBefore(other) ? one : other);
  }

  /** Takes out a queue that {@link #list} has given, and returns the time to start from. */
  synchronized Instant remove(TimerQueue queue) {
    return requireNonNull(queues.remove(queue));
  }

  synchronized Set<TimerQueue> list() {
    return new LinkedHashSet<>(queues.keySet());
  }
}
