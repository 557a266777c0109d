package io.timewheel.spring.internal.bridge;

import io.timewheel.ExpiringMap;
import io.timewheel.KeyedTimers;
import io.timewheel.WheelScheduledExecutor;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.springframework.util.Assert;

/** The {@link KeyedTimers} and {@link ExpiringMap}s of one scheduler, by name. */
public final class KeyedGroups {
  private final SchedulerState state;
  private final Map<String, IntSupplier> sizes = new ConcurrentHashMap<>();

  KeyedGroups(SchedulerState state) {
    this.state = state;
  }

  public <K> KeyedTimers<K> keyed(String name, Consumer<? super K> onExpiry) {
    KeyedTimers<K> timers = executorFor(name).keyed(name, onExpiry);
    register(name, timers::size);
    return timers;
  }

  public <K, V> ExpiringMap<K, V> expiringMap(
      String name, BiConsumer<? super K, ? super V> onExpiry) {
    ExpiringMap<K, V> map = executorFor(name).expiringMap(name, onExpiry);
    register(name, map::size);
    return map;
  }

  Map<String, Integer> sizes() {
    Map<String, Integer> byName = new TreeMap<>();
    sizes.forEach((name, size) -> byName.put(name, size.getAsInt()));
    return byName;
  }

  private void register(String name, IntSupplier size) {
    if (sizes.putIfAbsent(name, size) != null) {
      throw new IllegalArgumentException("There already is a keyed group named '" + name + "'");
    }
  }

  /** The error handler may be set after the group is made, so it is looked up at each failure. */
  private WheelScheduledExecutor executorFor(String name) {
    Assert.hasText(name, "The name of a keyed group must not be blank");
    return state
        .executor()
        .handling(
            failure -> state.executors().seriesHandler.handleError(ErrorRouting.unwrap(failure)));
  }
}
