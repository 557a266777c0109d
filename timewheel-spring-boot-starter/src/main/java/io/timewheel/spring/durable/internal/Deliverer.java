package io.timewheel.spring.durable.internal;

/** Delivers the timers that have handlers here, from one start to the next stop. */
interface Deliverer {
  /** Notes a timer that this instance has set. */
  void wakeAt(Due due);

  void stop();
}
