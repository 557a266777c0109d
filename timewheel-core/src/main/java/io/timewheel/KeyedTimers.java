package io.timewheel;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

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
  private final ConcurrentHashMap<K, KeyEntry> timers = new ConcurrentHashMap<>();
  private final Engine engine;
  private final String name;
  private final Consumer<? super K> onExpiry;
  private final @Nullable FailureHandler failureHandler;

  KeyedTimers(
      Engine engine,
      String name,
      Consumer<? super K> onExpiry,
      @Nullable FailureHandler failureHandler) {
    if (name.isBlank()) {
      throw new IllegalArgumentException("name must not be blank, but is '" + name + "'");
    }
    this.engine = engine;
    this.name = name;
    this.onExpiry = requireNonNull(onExpiry, "onExpiry");
    this.failureHandler = failureHandler;
  }

  /**
   * Makes the key expire after {@code delay} from now, in place of any earlier or later deadline
   * that it had. Postponing allocates nothing.
   *
   * @throws RejectedExecutionException if the timer is closed, or if the key is new and the timer
   *     is shutting down or at its limit
   */
  public void schedule(K key, Duration delay) {
    long nanos = NANOSECONDS.convert(delay);
    boolean due = nanos <= 0;
    long deadline = engine.deadlineAfter(nanos);
    KeyEntry entry = timers.get(requireNonNull(key, "key"));
    if (entry == null || !entry.stripe.move(entry, deadline, due)) {
      entry = arm(key, deadline, due);
    }
    if (due && entry != null) {
      engine.dispatcher.submit(entry, deadline);
    }
  }

  /** Removes the key's timer. Returns true if it had one, which will now never expire. */
  public boolean cancel(K key) {
    KeyEntry entry = timers.remove(requireNonNull(key, "key"));
    if (entry == null) {
      return false;
    }
    entry.stripe.cancel(entry);
    return true;
  }

  /** The time until the key expires: zero if it is overdue, and empty if it has no timer. */
  public Optional<Duration> remaining(K key) {
    return Optional.ofNullable(timers.get(requireNonNull(key, "key")))
        .map(entry -> Duration.ofNanos(Math.max(0, entry.stripe.deadlineOf(entry) - engine.now())));
  }

  /** The number of keys with a timer. */
  public int size() {
    return timers.size();
  }

  /** The name under which these timers are reported. */
  public String name() {
    return name;
  }

  /** Arms under the map's lock for the key, so a timer cannot expire before it is in the map. */
  private @Nullable KeyEntry arm(K key, long deadline, boolean due) {
    KeyEntry fresh = new KeyEntry(engine.stripe(), key, deadline);
    Stripe.Admission[] admission = {Stripe.Admission.ACCEPTED};
    KeyEntry armed =
        timers.compute(
            key,
            (unused, old) -> {
              if (old != null && old.stripe.move(old, deadline, due)) {
                return old;
              }
              admission[0] = fresh.stripe.add(fresh, due, true);
              return admission[0] == Stripe.Admission.ACCEPTED ? fresh : old;
            });
    if (admission[0] == Stripe.Admission.ACCEPTED) {
      return armed;
    }
    engine.refuse(fresh, admission[0]);
    return null;
  }

  /** Leaving the map decides between expiry, cancel and replacement. The task is the key. */
  private final class KeyEntry extends Entry implements Runnable {
    KeyEntry(Stripe stripe, K key, long deadline) {
      super(stripe, key, deadline);
    }

    @Override
    public void run() {
      K key = forget();
      if (key != null) {
        expire(key);
      }
    }

    @Override
    Runnable take() {
      return this;
    }

    @Override
    void abandoned() {
      forget();
    }

    @Override
    void refused(Throwable cause, long firedDeadline) {
      forget();
    }

    @Override
    String name() {
      return name;
    }

    @Override
    public String toString() {
      return "timer of " + name;
    }

    private @Nullable K forget() {
      @SuppressWarnings("unchecked")
      K key = (K) task;
      return key != null && timers.remove(key, this) ? key : null;
    }
  }

  private void expire(K key) {
    try {
      onExpiry.accept(key);
    } catch (Throwable failure) {
      if (engine.handle(failure, failureHandler) == failure) {
        engine.report(failure);
      }
    }
  }
}
