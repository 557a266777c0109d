package io.timewheel.internal.stripe;

import static java.util.Objects.requireNonNull;

import io.timewheel.internal.wheel.Wheel;

/** An entry that runs a plain task once, and has no result: 32 bytes, and a cell in a chunk. */
public abstract class TimeoutEntry extends Entry {
  protected TimeoutEntry(Stripe stripe, Runnable task, long deadlineNanos) {
    super(stripe, task, deadlineNanos);
  }

  /** Returns true if the task will now never run. */
  public final boolean cancel() {
    stripe.lock();
    try {
      if (!Wheel.isHeld(this)) {
        return false;
      }
      stripe.wheel.remove(this);
      task = null;
    } finally {
      stripe.unlock();
    }
    stripe.owner.onCancelled();
    return true;
  }

  @Override
  public final Runnable takeTask() {
    Runnable taken = (Runnable) requireNonNull(task);
    task = null;
    return taken;
  }
}
