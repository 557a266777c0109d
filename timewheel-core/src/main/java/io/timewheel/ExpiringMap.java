package io.timewheel;

import static java.util.Objects.requireNonNull;

import io.timewheel.internal.engine.KeyEntry.Condition;
import io.timewheel.internal.engine.KeyEntry.Outcome;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * A map whose entries each expire after a delay of their own: sessions, carts, pending replies.
 * Thread-safe, and each operation is atomic.
 *
 * <p>Every value that is put leaves in exactly one way: it is returned by {@link #remove}, or by
 * the {@link #put} that replaces it, or it is given to the handler. An entry stays in the map until
 * a worker is about to call the handler, so one that is touched while it waits for a worker does
 * not expire. Neither keys nor values may be null.
 *
 * @param <K> the keys, with {@code equals} and {@code hashCode} as a map needs them
 * @param <V> the values
 */
public final class ExpiringMap<K, V> {
  private final KeyTable<K, V> table;

  ExpiringMap(KeyTable<K, V> table) {
    this.table = table;
  }

  /**
   * Sets the key's value, to expire after {@code delay} from now.
   *
   * @return the value that it replaces, which will now never expire; or null
   * @throws RejectedExecutionException if the timer is closed, or if the key is new and the timer
   *     is shutting down or at its limit
   */
  @SuppressWarnings("unchecked") // Anything but an outcome is a value of this map.
  public @Nullable V put(K key, V value, Duration delay) {
    Object earlier = table.touch(key, Condition.ALWAYS, requireNonNull(value, "value"), delay);
    return earlier instanceof Outcome ? null : (V) earlier;
  }

  /** The key's value, or null. Reading does not postpone the expiry. */
  public @Nullable V get(K key) {
    return table.get(key);
  }

  /**
   * Makes the key's value expire after {@code delay} from now instead. Postponing allocates
   * nothing.
   *
   * @return false if the key has no value
   */
  public boolean touch(K key, Duration delay) {
    return !(table.touch(key, Condition.IF_PRESENT, null, delay) instanceof Outcome);
  }

  /**
   * Removes the key, and returns its value, which will now never expire; or null if it had none.
   */
  public @Nullable V remove(K key) {
    return table.remove(key);
  }

  /** The time until the key expires: zero if it is overdue, and empty if it has no value. */
  public Optional<Duration> remaining(K key) {
    return table.remaining(key);
  }

  /** The number of keys with a value. */
  public int size() {
    return table.size();
  }

  /** The name under which these timers are reported. */
  public String name() {
    return table.name();
  }
}
