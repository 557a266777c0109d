package io.timewheel;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.TimeUnit;

/** The timer behind a {@link Timeout}: 32 bytes, and a cell in a chunk. */
final class TimeoutEntry extends Entry implements Timeout {
  TimeoutEntry(Stripe stripe, Runnable task, long deadline) {
    super(stripe, task, deadline);
  }

  @Override
  public boolean cancel() {
    return stripe.cancel(this);
  }

  @Override
  public boolean reset(long delay, TimeUnit unit) {
    long nanos = unit.toNanos(delay);
    Engine engine = stripe.engine;
    long next = engine.deadlineAfter(nanos);
    boolean moved = stripe.move(this, next, nanos <= 0);
    if (moved && nanos <= 0) {
      engine.dispatcher.submit(this, next);
    }
    return moved;
  }

  @Override
  Runnable take() {
    Runnable taken = (Runnable) requireNonNull(task);
    task = null;
    return taken;
  }
}
