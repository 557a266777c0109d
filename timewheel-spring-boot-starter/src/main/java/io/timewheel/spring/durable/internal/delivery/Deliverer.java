package io.timewheel.spring.durable.internal.delivery;

import io.timewheel.spring.durable.internal.model.Due;

/** Delivers the timers that have handlers here, from one start to the next stop. */
public interface Deliverer {
  /** Notes the earliest of some timers that this instance has set. */
  void wakeAt(Due due);

  /** Gives running handlers their time, and then interrupts them. */
  void stop();
}
