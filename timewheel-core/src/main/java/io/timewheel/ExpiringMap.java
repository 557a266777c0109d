package io.timewheel;

import io.timewheel.internal.task.KeyTable;
import io.timewheel.internal.task.TaskContext;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * A map whose entries each expire after a delay of their own: sessions, carts, pending replies.
 * Thread-safe, and each call on one key is atomic. Neither keys nor values may be null.
 *
 * <p>Every value leaves in exactly one way: a call removes or replaces it, or the handler gets it.
 * At its deadline an entry is absent to every call, even if no worker is free yet to call the
 * handler, and putting its key again starts a new timer.
 *
 * <p>A call that would add a key throws {@link RejectedExecutionException} if the timer is shut
 * down or at its limit. So does one that would move a deadline past the time that a shutdown waits
 * for. The map is then unchanged.
 *
 * @param <K> the keys, with {@code equals} and {@code hashCode} as a map needs them
 * @param <V> the values
 */
public final class ExpiringMap<K, V> {
  private final KeyTable<K, V> table;

  ExpiringMap(TaskContext context, String name, BiConsumer<? super K, ? super V> onExpiry) {
    this.table = new KeyTable<>(context, name, onExpiry);
  }

  /**
   * Sets the key's value, to expire after {@code delay} from now.
   *
   * @return the value that it replaces, which will now never expire; or null
   */
  public @Nullable V put(K key, V value, Duration delay) {
    return table.put(key, value, delay);
  }

  /**
   * As {@link #put}, unless the key has a value, which then keeps its deadline.
   *
   * @return the value that the key has already; or null if the new one was put
   */
  public @Nullable V putIfAbsent(K key, V value, Duration delay) {
    return table.putIfAbsent(key, value, delay);
  }

  /**
   * Sets the key's value to what the function makes of its current one, which is null if there is
   * none. The result expires after {@code delay} from the start of the call, and a null result
   * removes the key. If the function throws, nothing changes.
   *
   * <p>The function is called once. Other changes to the key, and its expiry, wait for it, so it
   * should be short and must not use this map. Reads do not wait: they see the old value until its
   * deadline.
   *
   * @return the function's result
   */
  public @Nullable V compute(
      K key,
      BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function,
      Duration delay) {
    return table.compute(key, function, delay);
  }

  /** The key's value, or null. Reading does not postpone the expiry. */
  public @Nullable V get(K key) {
    return table.get(key);
  }

  /** As {@link #touch}, but returns the key's value; or null if it has none. */
  public @Nullable V getAndTouch(K key, Duration delay) {
    return table.touch(key, delay);
  }

  /**
   * Makes the key's value expire after {@code delay} from now instead. Postponing allocates
   * nothing.
   *
   * @return false if the key has no value
   */
  public boolean touch(K key, Duration delay) {
    return table.touch(key, delay) != null;
  }

  /**
   * Removes the key, and returns its value, which will now never expire; or null if it had none.
   */
  public @Nullable V remove(K key) {
    return table.remove(key);
  }

  /**
   * Shows each entry to an action, in no order. The action may use the map. An entry that is added
   * or removed meanwhile may or may not be shown.
   */
  public void forEach(BiConsumer<? super K, ? super V> action) {
    table.forEach(action);
  }

  /** The time until the key expires; empty if it has no value. */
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
