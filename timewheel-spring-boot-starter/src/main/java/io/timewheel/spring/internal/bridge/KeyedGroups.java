package io.timewheel.spring.internal.bridge;

import static java.util.Objects.requireNonNull;

import io.timewheel.ExpiringMap;
import io.timewheel.KeyedTimers;
import io.timewheel.WheelScheduledExecutor;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.apache.commons.logging.LogFactory;
import org.springframework.util.Assert;

/**
 * The {@link KeyedTimers} and {@link ExpiringMap}s of one scheduler, by name.
 *
 * <p>A bean that is created again asks for its group again. So each request comes with a test of
 * whether its caller is being created again, which decides on the next request.
 */
public final class KeyedGroups {
  /** The timers are a {@link KeyedTimers} or an {@link ExpiringMap}. */
  private record Group(
      Object timers,
      IntSupplier size,
      AtomicReference<Object> handler,
      BooleanSupplier ownerIsRecreated) {}

  private final SchedulerState state;
  private final Map<String, Group> groups = new HashMap<>();

  KeyedGroups(SchedulerState state) {
    this.state = state;
  }

  @SuppressWarnings("unchecked") // A group's handlers are all of one class.
  public synchronized <K> KeyedTimers<K> keyed(
      String name, Consumer<? super K> onExpiry, BooleanSupplier callerIsRecreated) {
    requireNonNull(onExpiry, "onExpiry");
    if (groups.containsKey(name)) {
      return takeOver(name, KeyedTimers.class, onExpiry, callerIsRecreated);
    }
    var handler = new AtomicReference<Object>(onExpiry);
    KeyedTimers<K> timers =
        executorFor(name)
            .keyed(name, key -> ((Consumer<K>) requireNonNull(handler.get())).accept(key));
    groups.put(name, new Group(timers, timers::size, handler, callerIsRecreated));
    return timers;
  }

  @SuppressWarnings("unchecked") // A group's handlers are all of one class.
  public synchronized <K, V> ExpiringMap<K, V> expiringMap(
      String name, BiConsumer<? super K, ? super V> onExpiry, BooleanSupplier callerIsRecreated) {
    requireNonNull(onExpiry, "onExpiry");
    if (groups.containsKey(name)) {
      return takeOver(name, ExpiringMap.class, onExpiry, callerIsRecreated);
    }
    var handler = new AtomicReference<Object>(onExpiry);
    ExpiringMap<K, V> map =
        executorFor(name)
            .expiringMap(
                name,
                (key, value) ->
                    ((BiConsumer<K, V>) requireNonNull(handler.get())).accept(key, value));
    groups.put(name, new Group(map, map::size, handler, callerIsRecreated));
    return map;
  }

  synchronized Map<String, Integer> sizes() {
    Map<String, Integer> sizes = new TreeMap<>();
    groups.forEach((name, group) -> sizes.put(name, group.size.getAsInt()));
    return sizes;
  }

  /** Gives an existing group a new handler, and returns its timers. */
  private <T> T takeOver(
      String name, Class<T> kind, Object handler, BooleanSupplier callerIsRecreated) {
    Group group = requireNonNull(groups.get(name));
    if (!group.ownerIsRecreated.getAsBoolean()
        || !kind.isInstance(group.timers)
        || requireNonNull(group.handler.get()).getClass() != handler.getClass()) {
      throw new IllegalArgumentException(
          "There already is a keyed group named '"
              + name
              + "'. Use another name, or share the group. Only the bean that made it gets it again, when Spring creates that bean anew.");
    }
    group.handler.set(handler);
    groups.put(name, new Group(group.timers, group.size, group.handler, callerIsRecreated));
    LogFactory.getLog(KeyedGroups.class)
        .info("A bean that was created again has taken over its keyed group '" + name + "'");
    return kind.cast(group.timers);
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
