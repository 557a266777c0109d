package io.timewheel.spring.actuate;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.observe.DurableCounts;
import org.springframework.beans.factory.ListableBeanFactory;

/** Retries the parked durable timers of a name. */
final class DurableControl {
  private final ListableBeanFactory beans;

  DurableControl(ListableBeanFactory beans) {
    this.beans = beans;
  }

  /** Returns how many there were. A name is known if it has a handler here or a stored timer. */
  int retry(String name) {
    DurableTimers timers = beans.getBeanProvider(DurableTimers.class).getIfUnique();
    if (timers == null || !timers.isSetUp()) {
      throw ControlRefusal.unknown("Unknown timers '" + name + "': durable timers are not set up");
    }
    try {
      int retried = timers.retryAll(name);
      if (retried > 0 || hasHandler(name) || timers.countsByName().containsKey(name)) {
        return retried;
      }
    } catch (IllegalArgumentException notAName) {
      throw unknown(name);
    } catch (RuntimeException failure) {
      throw ControlRefusal.failed(failure);
    }
    throw unknown(name);
  }

  private boolean hasHandler(String name) {
    DurableCounts counts = beans.getBeanProvider(DurableCounts.class).getIfAvailable();
    return counts != null && counts.handledNames().contains(name);
  }

  private static ControlRefusal unknown(String name) {
    return ControlRefusal.unknown("Unknown timers '" + name + "'");
  }
}
