package io.timewheel.internal.engine;

import static io.timewheel.internal.wheel.Geometry.NEVER;

import java.util.concurrent.atomic.AtomicLong;

/** A chore of the engine itself, done on the driver thread. It appears in no count. */
public final class Alarm {
  private final Driver driver;
  private final Runnable chore;
  private final AtomicLong dueNanos = new AtomicLong(NEVER);

  Alarm(Driver driver, Runnable chore) {
    this.driver = driver;
    this.chore = chore;
  }

  /** Makes the alarm ring at the deadline, unless it is set for earlier. */
  public void setBy(long deadlineNanos) {
    for (long set = dueNanos.get(); deadlineNanos < set; set = dueNanos.get()) {
      dueNanos.compareAndSet(set, deadlineNanos);
    }
    driver.wakeBy(deadlineNanos);
  }

  long dueNanos() {
    return dueNanos.get();
  }

  void ring() {
    dueNanos.set(NEVER);
    chore.run();
  }
}
