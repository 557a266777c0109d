package io.timewheel.spring.durable.internal.handler;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.durable.internal.model.TimerId;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** The handlers of an application by name. A bean that is created late can add to them. */
public final class Handlers {
  private final Map<String, Handler> byName = new ConcurrentHashMap<>();
  private volatile Consumer<String> onAdded = name -> {};

  /** The names that are handled here. The set is live. */
  public Set<String> names() {
    return Collections.unmodifiableSet(byName.keySet());
  }

  /** Gives {@code listener} each name that gets its handler, or a new schedule. */
  public void onAdded(Consumer<String> listener) {
    onAdded = listener;
  }

  /** Whether a name belongs to a {@code DurableScheduled} method here. */
  public boolean declares(String name) {
    Handler handler = byName.get(name);
    return handler != null && handler.schedule != null;
  }

  /** The handler of a name that is handled here. */
  public Handler get(String name) {
    return requireNonNull(byName.get(name));
  }

  void add(String name, Handler handler) {
    Handler other = byName.putIfAbsent(TimerId.checkName(name), handler);
    if (other == null) {
      try {
        onAdded.accept(name);
      } catch (RuntimeException failure) {
        byName.remove(name); // Its bean has failed, and may be created again.
        throw failure;
      }
    } else if (!other.isSameAs(handler)) {
      throw clash(name, other, handler);
    } else if (handler.schedule != null && !handler.schedule.hasTimesOf(other.schedule)) {
      byName.put(name, handler);
      onAdded.accept(name);
    }
  }

  static IllegalStateException clash(String name, Handler one, Handler other) {
    return new IllegalStateException(
        "Durable timers named '"
            + name
            + "' have two handlers: "
            + one
            + " and "
            + other
            + ". Give each annotation a name of its own"
            + (one.isOnSameBeanAs(other) ? "." : ", or move it to one bean that calls both."));
  }
}
