package io.timewheel.spring.durable.internal;

import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * What an instance that runs handlers does to the store. Thread-safe. No call joins a caller's
 * transaction or waits for a timer that one has locked.
 */
public interface ClaimStore extends AutoCloseable {
  /** Commits the work's changes together. If this throws, they may or may not have been made. */
  <T> T inTransaction(Function<Transaction, T> work);

  /** The earliest due times of some names up to a horizon: at most {@code limit} for each queue. */
  List<Due> dueBy(Collection<String> names, Instant horizon, int limit);

  /** Stores an instance's number of heartbeats. */
  void beat(String instance, long beats);

  /** Deletes an instance's heartbeat, unless it has changed. */
  void forget(String instance, long beats);

  /** All claims and all heartbeats. */
  List<Sighting> sightings();

  /** From now on keeps a connection between calls, so that a busy pool cannot delay them. */
  void keepConnection();

  /** Goes back to borrowing a connection for each call. */
  void returnConnection();

  /**
   * Whether calls fail for want of a free connection. Unlike an outage, that does not keep other
   * instances from taking this one for dead.
   */
  boolean isShutOut();

  @Override
  void close();

  /** Changes to any number of timers. A call with no timers does nothing. */
  interface Transaction {
    /** As {@link ClaimStore#dueBy}. */
    List<Due> dueBy(Collection<String> names, Instant horizon, int limit);

    /** Claims the earliest timers of a queue that are due, passing over locked ones. */
    List<Claim> claim(String instance, TimerQueue queue, Instant now, int limit);

    /**
     * A short cut for the usual end of a run. Deletes some or all of those timers that an instance
     * holds, that are unchanged since the claim and that do not recur, and returns them.
     */
    Set<TimerId> deleteIfPlain(String instance, Set<TimerId> ids);

    /** Locks those of the timers that an instance holds, passing over locked ones. */
    Map<TimerId, TimerState> lockClaims(String instance, Set<TimerId> ids);

    /** The number of heartbeats that is stored for an instance, or 0. */
    long beatsOf(String instance);

    /** Those of the timers that an instance holds, locked or not. */
    Set<TimerId> heldBy(String instance, Set<TimerId> ids);

    /** Deletes timers that this transaction has locked. */
    void delete(Set<TimerId> ids);

    /** Ends the claims on timers that this transaction has locked, and gives them new states. */
    void release(Map<TimerId, TimerState> states);
  }
}
