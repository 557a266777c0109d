package io.timewheel.internal.task;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.internal.stripe.Admission;
import io.timewheel.internal.stripe.EngineClock;
import io.timewheel.internal.stripe.KeyEntry;
import io.timewheel.internal.stripe.Stripe;
import io.timewheel.internal.wheel.Node;
import io.timewheel.internal.worker.Engine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The entries of one group of keys, by key.
 *
 * <p>Two locks share the work. A value is set, removed or handed to the handler only under the
 * map's lock for its key. A deadline is moved under the lock of the entry's stripe, so postponing
 * needs no more than that. An entry past its deadline may stay in the map until a worker comes for
 * it, but every call treats it as absent, and a new entry can take its place.
 */
public final class KeyTable<K, V> {
  private final ConcurrentHashMap<K, Timer> timers = new ConcurrentHashMap<>();
  private final TaskContext context;
  private final EngineClock clock;
  private final String name;
  private final BiConsumer<? super K, ? super V> onExpiry;

  /** {@link #size} has taken the entries with earlier deadlines out of the map. */
  private volatile long sweptUntilNanos;

  public KeyTable(TaskContext context, String name, BiConsumer<? super K, ? super V> onExpiry) {
    if (name.isBlank()) {
      throw new IllegalArgumentException("name must not be blank, but is '" + name + "'");
    }
    this.context = context;
    this.clock = context.engine().clock();
    this.name = name;
    this.onExpiry = requireNonNull(onExpiry, "onExpiry");
  }

  public String name() {
    return name;
  }

  public @Nullable V get(K key) {
    // Read before the look-up, whose cache misses a reading of the clock would have to wait for.
    long nowNanos = clock.nowNanos();
    Timer timer = timers.get(requireNonNull(key, "key"));
    return timer == null ? null : timer.liveValue(nowNanos);
  }

  public Optional<Duration> remaining(K key) {
    Timer timer = timers.get(requireNonNull(key, "key"));
    long nowNanos = clock.nowNanos();
    return timer == null || timer.liveValue(nowNanos) == null
        ? Optional.empty()
        : Optional.of(Duration.ofNanos(Math.max(0, timer.deadlineNanos() - nowNanos)));
  }

  /** Moves the key's deadline, and returns its value; or null if it has none. */
  public @Nullable V touch(K key, Duration delay) {
    long delayNanos = NANOSECONDS.convert(delay);
    long nowNanos = clock.nowNanos();
    Timer timer = timers.get(requireNonNull(key, "key"));
    return timer == null ? null : timer.touch(null, delayNanos, nowNanos);
  }

  /** Sets the key's value and deadline. Returns the value that it had. */
  public @Nullable V put(K key, V value, Duration delay) {
    requireNonNull(value, "value");
    return new Update(delay, true, (unused, earlier) -> value).applyTo(key).earlier;
  }

  /** As {@link #put}, but leaves a key that has a value as it is. */
  public @Nullable V putIfAbsent(K key, V value, Duration delay) {
    requireNonNull(value, "value");
    return new Update(delay, false, (unused, earlier) -> value).applyTo(key).earlier;
  }

  /** Sets the key's value to the function's result, or removes it for null. Returns that result. */
  public @Nullable V compute(
      K key,
      BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function,
      Duration delay) {
    return new Update(delay, true, requireNonNull(function, "function")).applyTo(key).result;
  }

  public @Nullable V remove(K key) {
    return new Update(Duration.ZERO, true, (unused, earlier) -> null).applyTo(key).earlier;
  }

  public void forEach(BiConsumer<? super K, ? super V> action) {
    requireNonNull(action, "action");
    timers.forEach(
        (key, timer) -> {
          V value = timer.liveValue(clock.nowNanos());
          if (value != null) {
            action.accept(key, value);
          }
        });
  }

  /** First takes the entries that wait for a worker out of the map. */
  public int size() {
    Engine engine = context.engine();
    long nowNanos = clock.nowNanos();
    long fromNanos = sweptUntilNanos;
    List<KeyTable<?, ?>.Timer> overdue = new ArrayList<>();
    Consumer<Node> collect =
        node -> {
          if (node instanceof KeyTable<?, ?>.Timer timer
              && timer.isIn(this)
              && timer.deadlineNanosUnlocked() <= nowNanos) {
            overdue.add(timer);
          }
        };
    engine.stripes().expireUpTo(nowNanos);
    engine.stripes().inspect(wheel -> wheel.forEachQueuedAfter(fromNanos - 1, collect));
    engine.runners().entries().forEach(collect);
    for (KeyTable<?, ?>.Timer timer : overdue) {
      if (timer.liveValue(nowNanos) == null) {
        timer.leaveMap();
      }
    }
    sweptUntilNanos = nowNanos;
    return timers.size();
  }

  /** One change to a key's value, made under the map's lock for that key. */
  private final class Update implements BiFunction<K, @Nullable Timer, @Nullable Timer> {
    private final long delayNanos;
    private final boolean evenIfPresent;
    private final BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function;
    @Nullable V earlier;
    @Nullable V result;

    Update(
        Duration delay,
        boolean evenIfPresent,
        BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function) {
      this.delayNanos = NANOSECONDS.convert(delay);
      this.evenIfPresent = evenIfPresent;
      this.function = function;
    }

    Update applyTo(K key) {
      timers.compute(requireNonNull(key, "key"), this);
      return this;
    }

    @Override
    public @Nullable Timer apply(K key, @Nullable Timer found) {
      long nowNanos = clock.nowNanos();
      earlier = found == null ? null : found.liveValue(nowNanos);
      Timer live = earlier == null ? null : found;
      if (live != null && !evenIfPresent) {
        return live;
      }
      V value = function.apply(key, earlier);
      result = value;
      if (live != null && value != null && live.touch(value, delayNanos, nowNanos) != null) {
        return live;
      }
      // If its deadline has passed meanwhile, the worker is waiting for this lock and finds no
      // value.
      Timer replacement = value == null ? null : newTimer(key, value, nowNanos);
      if (live != null) {
        live.cancel();
      }
      return replacement;
    }

    private Timer newTimer(K key, V value, long nowNanos) {
      Stripe stripe = context.engine().stripeForNewEntry();
      Timer timer = new Timer(stripe, key, value, EngineClock.after(nowNanos, delayNanos));
      Admission admission = timer.arm(nowNanos);
      if (admission != Admission.ACCEPTED) {
        throw context.refuseKey(admission);
      }
      if (nowNanos < sweptUntilNanos) {
        sweptUntilNanos = nowNanos; // This call has been overtaken by one to size().
      }
      return timer;
    }
  }

  private final class Timer extends KeyEntry<K, V> implements Runnable {
    Timer(Stripe stripe, K key, V value, long deadlineNanos) {
      super(stripe, key, value, deadlineNanos);
    }

    boolean isIn(KeyTable<?, ?> table) {
      return table == KeyTable.this;
    }

    /** Waits for any change to the key that is in progress, so the value is final afterwards. */
    void leaveMap() {
      timers.remove(key(), this);
    }

    @Override
    protected RuntimeException refusal() {
      return context.refuseKey(Admission.SHUT_DOWN);
    }

    @Override
    public Runnable takeTask() {
      leaveMap();
      return this;
    }

    @Override
    public void run() {
      V last = value();
      if (last == null) {
        return;
      }
      try {
        onExpiry.accept(key(), last);
      } catch (Throwable failure) {
        if (context.handle(failure) == failure) {
          context.engine().failures().report(failure);
        }
      }
    }

    @Override
    public void onEvicted() {
      leaveMap();
    }

    @Override
    public void onFailedToRun(Throwable cause, long deadlineNanos) {
      leaveMap();
    }

    @Override
    public String name() {
      return name;
    }

    @Override
    public String toString() {
      return "timer of " + name;
    }
  }
}
