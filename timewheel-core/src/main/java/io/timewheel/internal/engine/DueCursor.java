package io.timewheel.internal.engine;

import org.jspecify.annotations.Nullable;

/**
 * One thread's way through the due entries of all stripes, in deadline order. Having compared the
 * stripes once, it stays with the earliest until another one's turn comes.
 */
public final class DueCursor {
  private final Stripes stripes;
  private @Nullable Stripe stripe;

  /** The entries of {@link #stripe} up to this deadline are due, and ahead of all others. */
  private long lastNanos;

  public DueCursor(Stripes stripes) {
    this.stripes = stripes;
  }

  /** Fires the next entry that is due by this time. Returns null if there is none. */
  public @Nullable Entry fireNext(long nowNanos) {
    for (Stripe first = seek(nowNanos); first != null; first = seek(nowNanos)) {
      Entry entry = first.fireFirst(lastNanos, nowNanos);
      if (entry != null) {
        return entry;
      }
    }
    return null;
  }

  /**
   * Reserves for a runner the next entry that is due by this time. Returns false if there is none.
   */
  boolean reserveNext(Runner runner, long nowNanos) {
    for (Stripe first = seek(nowNanos); first != null; first = seek(nowNanos)) {
      if (first.reserveFirst(runner, lastNanos)) {
        return true;
      }
    }
    return false;
  }

  /** Whether the stripe of the last entry seems to have the next one too. */
  boolean hasMore() {
    return stripe != null && stripe.seemsDueBy(lastNanos);
  }

  private @Nullable Stripe seek(long nowNanos) {
    if (hasMore()) {
      return stripe;
    }
    Stripe first = stripes.withFirstDue(nowNanos);
    if (first != null) {
      lastNanos = stripes.endOfTurn(first, nowNanos);
      stripe = first;
    }
    return first;
  }
}
