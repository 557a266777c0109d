package io.timewheel.spring.durable.internal.model;

import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What an instance does to the timers that it runs. Nothing here waits for a timer that another
 * transaction has locked, and a call with no timers does nothing.
 */
public interface ClaimRows {
  /** The earliest due time of each queue of some names, if that is not past the horizon. */
  List<Due> heads(Collection<String> names, Instant horizon);

  /** The first due time of a queue after a time. */
  Optional<Due> nextAfter(TimerQueue queue, Instant time);

  /** The first few timers of a queue that are due in a span, locked or not. */
  List<TimerId> dueBetween(TimerQueue queue, Instant from, Instant until);

  /** Claims the earliest timers of a queue that are due in a span, ends included. */
  List<Claim> claim(Holder holder, TimerQueue queue, Instant from, Instant until, int limit);

  /**
   * A short cut for the usual end of a run. Deletes some or all of those claimed timers that nobody
   * has changed since and that do not recur, and returns them.
   */
  List<TimerId> deleteIfPlain(List<Map.Entry<TimerId, Holder>> claims);

  /** Locks timers, and returns those that no other transaction had locked. */
  Map<TimerId, TimerState> lock(Set<TimerId> ids);

  /**
   * Whether {@link #lock} works on a timer that has changed since the transaction first read. If
   * not, it would fail the transaction.
   */
  boolean canLockChangedRows();

  /** Reads timers, locked or not. */
  Map<TimerId, TimerState> find(Set<TimerId> ids);

  /** Deletes timers that this transaction has locked. */
  void delete(Set<TimerId> ids);

  /** Gives new states to timers that this transaction has locked, and ends any claims on them. */
  void release(Map<TimerId, TimerState> states);
}
