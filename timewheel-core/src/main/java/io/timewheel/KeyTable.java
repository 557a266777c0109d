package io.timewheel;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.internal.engine.Admission;
import io.timewheel.internal.engine.Engine;
import io.timewheel.internal.engine.EngineClock;
import io.timewheel.internal.engine.KeyEntry;
import io.timewheel.internal.engine.KeyEntry.Condition;
import io.timewheel.internal.engine.KeyEntry.Outcome;
import io.timewheel.internal.engine.Setbacks;
import io.timewheel.internal.engine.Stripe;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds a key's {@link KeyEntry}, for {@link KeyedTimers} and {@link ExpiringMap}. The entry
 * decides every race under its own lock; this map may for a moment hold one that is vacant or over.
 */
final class KeyTable<K, V> {
  /**
   * The room that the map needs to double its table, for each key that it holds. That is three
   * times the new table, which must be in one piece: G1 leaves its free regions in several.
   */
  private static final int GROWTH_BYTES_PER_KEY = 32;

  private final ConcurrentHashMap<K, Timer> timers = new ConcurrentHashMap<>();
  private final Engine engine;
  private final EngineClock clock;
  private final ExecutorHooks hooks;
  private final @Nullable FailureHandler failureHandler;
  private final String name;
  private final BiConsumer<? super K, ? super V> onExpiry;

  /**
   * Just short of the next size at which the map's table doubles: three quarters of a power of two.
   */
  private volatile long growsAt = 3 << 12;

  KeyTable(
      Engine engine,
      ExecutorHooks hooks,
      @Nullable FailureHandler failureHandler,
      String name,
      BiConsumer<? super K, ? super V> onExpiry) {
    if (name.isBlank()) {
      throw new IllegalArgumentException("name must not be blank, but is '" + name + "'");
    }
    this.engine = engine;
    this.clock = engine.clock();
    this.hooks = hooks;
    this.failureHandler = failureHandler;
    this.name = name;
    this.onExpiry = requireNonNull(onExpiry, "onExpiry");
    TaskFailures.prepare();
  }

  /** See {@link KeyEntry#touch}. Throws if the key is refused. */
  Object touch(K key, Condition condition, @Nullable V value, Duration delay) {
    requireNonNull(key, "key");
    long nowNanos = clock.nowNanos();
    long deadlineNanos = EngineClock.after(nowNanos, NANOSECONDS.convert(delay));
    Timer timer = timers.get(key);
    if (timer != null) {
      Object result = timer.touch(condition, value, deadlineNanos, nowNanos);
      if (!(result instanceof Outcome) || isSettled(result)) {
        return result;
      }
    }
    return touchOrInsert(key, condition, value, deadlineNanos, nowNanos);
  }

  @Nullable V get(K key) {
    Timer timer = timers.get(requireNonNull(key, "key"));
    return timer == null ? null : timer.value();
  }

  @Nullable V remove(K key) {
    Timer timer = timers.get(requireNonNull(key, "key"));
    return timer == null ? null : timer.remove();
  }

  Optional<Duration> remaining(K key) {
    return Optional.ofNullable(timers.get(requireNonNull(key, "key")))
        .filter(timer -> timer.value() != null)
        .map(timer -> Duration.ofNanos(Math.max(0, timer.deadlineNanos() - clock.nowNanos())));
  }

  int size() {
    return timers.size();
  }

  String name() {
    return name;
  }

  private Object touchOrInsert(
      K key, Condition condition, @Nullable V value, long deadlineNanos, long nowNanos) {
    while (true) {
      Timer timer = timers.get(key);
      if (timer == null) {
        if (condition == Condition.IF_PRESENT) {
          return Outcome.CONDITION_NOT_MET;
        }
        timer = insertVacant(key);
      }
      Object result;
      try {
        int draws = 0;
        do {
          result = timer.touch(condition, value, deadlineNanos, nowNanos);
        } while (result == Outcome.OVER_LIMIT && timer.drawCredit(value, nowNanos, draws++ > 0));
      } finally {
        if (timer.value() == null && condition != Condition.IF_PRESENT) {
          timer.discardIfVacant();
        }
      }
      if (result == Outcome.OVER) {
        timers.remove(key, timer);
        continue;
      }
      if (result == Outcome.OVER_LIMIT || result == Outcome.SHUT_DOWN) {
        Admission reason =
            result == Outcome.OVER_LIMIT ? Admission.OVER_LIMIT : Admission.SHUT_DOWN;
        Refusals.refuse(engine, hooks, reason, timer);
      }
      return result;
    }
  }

  private Timer insertVacant(K key) {
    Timer fresh = new Timer(engine.stripeForNewEntry(), key);
    long threshold = growsAt;
    if (timers.size() >= threshold - threshold / 64) {
      if (!engine.stripes().limit().hasRoomFor(threshold * GROWTH_BYTES_PER_KEY)) {
        Refusals.refuse(engine, hooks, Admission.OVER_LIMIT, fresh);
      }
      growsAt = 2 * threshold;
    }
    try {
      Timer other = timers.putIfAbsent(key, fresh);
      return other != null ? other : fresh;
    } catch (OutOfMemoryError full) {
      fresh.discardIfVacant(); // The map adds the entry before it grows its table.
      throw full;
    }
  }

  private static boolean isSettled(Object outcome) {
    return outcome == Outcome.ADDED || outcome == Outcome.CONDITION_NOT_MET;
  }

  private final class Timer extends KeyEntry<K, V> {
    Timer(Stripe stripe, K key) {
      super(stripe, key);
    }

    @Override
    protected void forget(K key) {
      for (int attempts = 1; ; attempts++) {
        try {
          timers.remove(key, this);
          return;
        } catch (Throwable failure) {
          if (!Setbacks.isWorthRetrying(failure, attempts)) {
            throw failure;
          }
        }
      }
    }

    @Override
    protected void expired(K key, V value) {
      try {
        onExpiry.accept(key, value);
      } catch (Throwable failure) {
        if (TaskFailures.handle(failure, failureHandler, engine.failures()) == failure) {
          engine.failures().report(failure);
        }
      }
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
