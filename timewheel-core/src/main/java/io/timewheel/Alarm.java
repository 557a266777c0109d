package io.timewheel;

import java.util.concurrent.atomic.AtomicLong;

/** A chore of the engine itself, done on the driver thread. It appears in no count. */
final class Alarm {
  private final Engine engine;
  private final Runnable chore;
  private final AtomicLong tick = new AtomicLong(Geometry.NEVER);

  Alarm(Engine engine, Runnable chore) {
    this.engine = engine;
    this.chore = chore;
  }

  long tick() {
    return tick.get();
  }

  boolean isSet() {
    return tick() != Geometry.NEVER;
  }

  /** Makes the alarm ring at the deadline, unless it is set for earlier. */
  void setBy(long deadline) {
    long wanted = engine.tickOf(deadline);
    if (wanted < tick.getAndAccumulate(wanted, Math::min)) {
      engine.driver.wakeBy(wanted);
    }
  }

  void ring() {
    tick.set(Geometry.NEVER);
    chore.run();
  }
}
