package io.timewheel.internal.stripe;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Makes producers pause while the holder of a stripe's lock has lost its processor. With far more
 * producers than processors, it would otherwise wait for each of them to use up a time slice, and
 * so would every thread that needs its stripe.
 */
final class Backoff {
  /** Each pauses this much longer than the one before, so that they do not all return at once. */
  private static final long STEP_NANOS = 250_000;

  private static final long LONGEST_NANOS = 10_000_000;

  private final AtomicInteger pausing = new AtomicInteger();

  /** The threads that have waited for a lock for longer than any section lasts. */
  final AtomicInteger stalled = new AtomicInteger();

  /** Called before a new timer is added, with no stripe's lock held. */
  void pauseIfStalled() {
    if (stalled.get() > 0) {
      try {
        LockSupport.parkNanos(Math.min(pausing.incrementAndGet() * STEP_NANOS, LONGEST_NANOS));
      } finally {
        pausing.decrementAndGet();
      }
    }
  }
}
