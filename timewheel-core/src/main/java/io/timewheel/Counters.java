package io.timewheel;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** The totals of one stripe: written under its lock, read without it. They only grow. */
final class Counters extends Padding {
  private static final VarHandle ARMED = Handles.field(MethodHandles.lookup(), "armed", long.class);
  private static final VarHandle FIRED = Handles.field(MethodHandles.lookup(), "fired", long.class);
  private static final VarHandle CANCELLED =
      Handles.field(MethodHandles.lookup(), "cancelled", long.class);

  private long armed;
  private long fired;
  private long cancelled;

  void armed() {
    ARMED.setOpaque(this, armed + 1);
  }

  void fired() {
    FIRED.setOpaque(this, fired + 1);
  }

  void cancelled() {
    CANCELLED.setOpaque(this, cancelled + 1);
  }

  long armedCount() {
    return (long) ARMED.getAcquire(this);
  }

  long firedCount() {
    return (long) FIRED.getAcquire(this);
  }

  long cancelledCount() {
    return (long) CANCELLED.getAcquire(this);
  }
}
