package io.timewheel;

import io.timewheel.internal.engine.Stripe;
import io.timewheel.internal.engine.TimeoutEntry;
import java.util.concurrent.TimeUnit;

/** The timer behind a {@link Timeout}. */
final class WheelTimeout extends TimeoutEntry implements Timeout {
  WheelTimeout(Stripe stripe, Runnable task, long deadlineNanos) {
    super(stripe, task, deadlineNanos);
  }

  @Override
  public boolean reset(long delay, TimeUnit unit) {
    return moveBy(unit.toNanos(delay));
  }

  @Override
  public String name() {
    Object named = peekTask();
    return named == null ? "(finished)" : WheelTimer.NO_HOOKS.nameOf(named);
  }
}
