package io.timewheel;

import io.timewheel.internal.engine.KeyEntry.Condition;
import io.timewheel.internal.engine.KeyEntry.Outcome;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.RejectedExecutionException;

/**
 * One timer for each key: session timeouts, order expiry, heartbeats. Thread-safe.
 *
 * <p>A key has at most one pending timer, and an expired or cancelled key leaves nothing behind. A
 * key stays pending until a worker is about to call the handler, so one that is touched while it
 * waits for a worker does not expire. Once the handler has been called, the key can be scheduled
 * afresh, by the handler too.
 *
 * @param <K> the keys, with {@code equals} and {@code hashCode} as a map needs them
 */
public final class KeyedTimers<K> {
  private final KeyTable<K, Boolean> table;

  KeyedTimers(KeyTable<K, Boolean> table) {
    this.table = table;
  }

  /**
   * Makes the key expire after {@code delay} from now, in place of any earlier or later deadline
   * that it had. Postponing allocates nothing.
   *
   * @throws RejectedExecutionException if the timer is closed, or if the key is new and the timer
   *     is shutting down or at its limit
   */
  public void schedule(K key, Duration delay) {
    table.touch(key, Condition.ALWAYS, true, delay);
  }

  /**
   * As {@link #schedule}, but only if the key has no timer. Returns whether it now has a new one.
   */
  public boolean scheduleIfAbsent(K key, Duration delay) {
    return table.touch(key, Condition.IF_ABSENT, true, delay) == Outcome.ADDED;
  }

  /**
   * As {@link #schedule}, but only if the key has a timer, so a key that has expired stays expired.
   * If this returns true, the key does not expire at its old deadline.
   */
  public boolean scheduleIfPresent(K key, Duration delay) {
    return !(table.touch(key, Condition.IF_PRESENT, null, delay) instanceof Outcome);
  }

  /** Removes the key's timer. Returns true if it had one, which will now never expire. */
  public boolean cancel(K key) {
    return table.remove(key) != null;
  }

  /** The time until the key expires: zero if it is overdue, and empty if it has no timer. */
  public Optional<Duration> remaining(K key) {
    return table.remaining(key);
  }

  /** The number of keys with a timer. */
  public int size() {
    return table.size();
  }

  /** The name under which these timers are reported. */
  public String name() {
    return table.name();
  }
}
