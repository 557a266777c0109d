package io.timewheel;

/**
 * Enforces {@code maxPending} without a shared counter. A stripe draws credit for a number of new
 * entries, and looks at the other stripes only when that is used up. Credit that other stripes hold
 * when the limit is reached is the overshoot: at most 1% of the limit plus one for each stripe.
 */
final class PendingLimit {
  private static final long MAX_CREDIT = 4096;

  private final Stripe[] stripes;
  private final long credit;
  final long maxPending;

  PendingLimit(Stripe[] stripes, long maxPending) {
    this.stripes = stripes;
    this.maxPending = maxPending;
    this.credit = Math.min(MAX_CREDIT, maxPending / 100 / stripes.length + 1);
  }

  /** Zero only if the limit has been reached. */
  long grant() {
    // Arrivals are read before departures, so the difference never overstates what was pending.
    long pending = 0;
    for (Stripe stripe : stripes) {
      pending += stripe.counters.armedCount();
    }
    for (Stripe stripe : stripes) {
      pending -= stripe.counters.firedCount() + stripe.counters.cancelledCount();
    }
    return Math.max(0, Math.min(credit, maxPending - Math.max(0, pending)));
  }
}
