package io.timewheel.spring.durable.internal;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The queues that may have due timers, the one that has waited longest for its turn first. */
final class DueQueues {
  private final Set<TimerQueue> queues = new LinkedHashSet<>();

  synchronized void add(TimerQueue queue) {
    queues.add(queue);
  }

  synchronized void addAll(Collection<TimerQueue> more) {
    queues.addAll(more);
  }

  synchronized void remove(TimerQueue queue) {
    queues.remove(queue);
  }

  synchronized List<TimerQueue> list() {
    return new ArrayList<>(queues);
  }
}
