package io.timewheel;

import static java.util.Objects.requireNonNull;

import io.timewheel.internal.task.KeyTable;
import io.timewheel.internal.task.TaskContext;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;

/**
 * One timer for each key: session timeouts, order expiry, heartbeats. Thread-safe.
 *
 * <p>At its deadline a key is absent to every call, even if no worker is free yet. The handler then
 * gets it exactly once, and scheduling it again starts a new timer. An expired or cancelled key
 * leaves nothing behind.
 *
 * <p>A call that would add a key throws {@link RejectedExecutionException} if the timer is shut
 * down or at its limit. So does one that would move a deadline past the time that a shutdown waits
 * for.
 *
 * @param <K> the keys, with {@code equals} and {@code hashCode} as a map needs them
 */
public final class KeyedTimers<K> {
  private final KeyTable<K, Boolean> table;

  KeyedTimers(TaskContext context, String name, Consumer<? super K> onExpiry) {
    requireNonNull(onExpiry, "onExpiry");
    this.table = new KeyTable<>(context, name, (key, value) -> onExpiry.accept(key));
  }

  /**
   * Makes the key expire after {@code delay} from now, in place of any earlier or later deadline
   * that it had. Postponing allocates nothing.
   */
  public void schedule(K key, Duration delay) {
    if (!scheduleIfPresent(key, delay)) {
      table.put(key, true, delay);
    }
  }

  /**
   * As {@link #schedule}, but only if the key has no timer. Returns whether it now has a new one.
   */
  public boolean scheduleIfAbsent(K key, Duration delay) {
    return table.putIfAbsent(key, true, delay) == null;
  }

  /**
   * As {@link #schedule}, but only if the key has a timer, so a key that has expired stays expired.
   * If this returns true, the key does not expire at its old deadline.
   */
  public boolean scheduleIfPresent(K key, Duration delay) {
    return table.touch(key, delay) != null;
  }

  /** Removes the key's timer. Returns true if it had one, which will now never expire. */
  public boolean cancel(K key) {
    return table.remove(key) != null;
  }

  /** The time until the key expires; empty if it has no timer. */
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
