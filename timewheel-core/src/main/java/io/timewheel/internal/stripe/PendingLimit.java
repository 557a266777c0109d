package io.timewheel.internal.stripe;

import io.timewheel.internal.wheel.Wheel;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

/**
 * Limits the pending entries without a shared counter. A stripe draws credit for a number of new
 * entries, and adds up all the wheels only when that is used up. Credit that other stripes hold
 * when the limit is reached is the overshoot: at most 1% of the limit, plus one for each stripe.
 */
public final class PendingLimit {
  private static final int MAX_CREDIT = 1024;

  private final long maxPending;
  private final long creditAtOnce;
  private volatile Wheel[] wheels = {};

  PendingLimit(long maxPending, int maxStripes) {
    this.maxPending = maxPending;
    this.creditAtOnce = Math.min(MAX_CREDIT, maxPending / 100 / maxStripes + 1);
  }

  public long maxPending() {
    return maxPending;
  }

  /** The entries that are held, read without a lock. Never more than there really were. */
  public long pending() {
    Wheel[] all = wheels;
    long pending = 0;
    for (Wheel wheel : all) {
      pending += wheel.added();
    }
    VarHandle.acquireFence(); // Arrivals are read before departures.
    for (Wheel wheel : all) {
      pending -= wheel.removed();
    }
    return Math.max(0, pending);
  }

  synchronized void include(Wheel wheel) {
    Wheel[] more = Arrays.copyOf(wheels, wheels.length + 1);
    more[more.length - 1] = wheel;
    wheels = more;
  }

  /** How many entries a stripe may add before it asks again. Zero at the limit. */
  int drawCredit() {
    return (int) Math.max(0, Math.min(creditAtOnce, maxPending - pending()));
  }
}
