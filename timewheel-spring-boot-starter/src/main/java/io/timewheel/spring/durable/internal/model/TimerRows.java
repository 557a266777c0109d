package io.timewheel.spring.durable.internal.model;

import io.timewheel.spring.durable.DurableTimer;
import io.timewheel.spring.durable.DurableTimers;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What callers do to timers. A write waits for a timer that another transaction has locked. */
public interface TimerRows {
  /**
   * Stores timers of one name and different keys. One that is stored gets a fresh set of attempts.
   */
  void put(List<Arming> timers);

  /**
   * Stores a timer unless there is one, and returns whether it did. If a one-off timer is claimed,
   * this one is kept to follow its success.
   */
  boolean putIfAbsent(Arming timer);

  /**
   * Makes a timer recur, and returns the recurrence that was stored, if any. A stored timer keeps
   * its time if its recurrence is the same, or it owes a run.
   */
  Optional<String> putRecurring(Arming first, Recurrence recurrence, Instant now);

  /**
   * Returns whether a timer was deleted. A claimed one is marked instead, unless {@code withdraw}
   * keeps its handler from starting.
   */
  boolean cancel(TimerId id, Predicate<Holder> withdraw);

  /** Makes a parked timer due, and returns whether there was one. */
  boolean retry(TimerId id, Instant dueAt);

  /** Makes the parked timers of a name due, and returns their number. */
  int retryAll(String name, Instant dueAt);

  /** Asks for one run at once, and returns whether there is such a timer. */
  boolean requestRun(TimerId id, Instant now);

  /** The state of a timer. */
  Optional<TimerState> find(TimerId id);

  /** The timers that follow {@code after} in the order of due time and key. */
  List<DurableTimer> list(
      String name, List<Status> statuses, @Nullable DurableTimer after, int limit);

  /** The first keys, in order, of the parked timers of a name. */
  List<String> parked(String name, int limit);

  /** The timers of {@code DurableScheduled} methods, by name. */
  Map<String, TimerState> declared();

  /** The waiting timers whose schedules gave them their times after a clock had passed this one. */
  Map<TimerId, TimerState> plannedAfter(Instant time);

  /** Counts the timers of each name, less the declared schedules that are not handled here. */
  SortedMap<String, DurableTimers.Counts> counts(Instant now, Set<String> handled);
}
