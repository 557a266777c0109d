package io.timewheel.internal.stripe;

import static io.timewheel.internal.wheel.Geometry.NEVER;

import org.jspecify.annotations.Nullable;

/**
 * One thread's way through the due entries of all stripes, in deadline order. Having compared the
 * stripes once, it stays with the earliest until another one's turn comes.
 */
public final class DueCursor {
  private final Stripes all;

  /** The stripe whose turn it is. */
  private int index;

  /** The entries of that stripe up to this deadline are due, and ahead of all others. */
  private long lastNanos = -1;

  /** Set under the entry's lock, so that a shutdown that misses it in the wheel finds it here. */
  private @Nullable Entry reserved;

  public DueCursor(Stripes stripes) {
    this.all = stripes;
  }

  /** The entry that was last reserved, until it is {@linkplain #release released}. */
  public @Nullable Entry reserved() {
    return reserved;
  }

  public void release() {
    reserved = null;
  }

  /** Reserves the next entry that is due by this time. Returns false if there is none. */
  public boolean reserveNext(long nowNanos) {
    while (reserved == null && seek(nowNanos)) {
      Stripe stripe = all.stripes[index];
      stripe.lock();
      try {
        reserved = stripe.reserveLocked(lastNanos);
      } finally {
        stripe.unlock();
      }
    }
    return reserved != null;
  }

  /** Fires the next entry that is due by this time. Returns null if there is none. */
  public @Nullable Entry fireNext(long nowNanos) {
    while (seek(nowNanos)) {
      Stripe stripe = all.stripes[index];
      stripe.lock();
      try {
        Entry entry = stripe.reserveLocked(lastNanos);
        if (entry != null) {
          stripe.fireLocked(entry, nowNanos);
          return entry;
        }
      } finally {
        stripe.unlock();
      }
    }
    return null;
  }

  /** Whether an entry is due by this time. If none is, the stripes' bounds are later afterwards. */
  public boolean hasDue(long nowNanos) {
    lastNanos = -1;
    while (seek(nowNanos)) {
      if (all.stripes[index].firstDueNanos() <= lastNanos) {
        return true;
      }
    }
    return false;
  }

  /** Finds the stripe with the earliest due entry, and expires ticks on the way. */
  private boolean seek(long nowNanos) {
    while (all.bounds[index].dueNanos > lastNanos) {
      int firstFiled = 0;
      int firstDue = 0;
      long filedNanos = NEVER;
      long dueNanos = NEVER;
      long secondDueNanos = NEVER;
      for (int i = 0; i < all.count; i++) {
        long filed = all.bounds[i].filedNanos;
        long due = all.bounds[i].dueNanos;
        if (filed < filedNanos) {
          firstFiled = i;
          filedNanos = filed;
        }
        if (due < dueNanos) {
          firstDue = i;
          secondDueNanos = dueNanos;
          dueNanos = due;
        } else if (due < secondDueNanos) {
          secondDueNanos = due;
        }
      }
      if (filedNanos > nowNanos && dueNanos > nowNanos) {
        return false;
      }
      if (filedNanos <= dueNanos) {
        lastNanos = -1;
        all.stripes[firstFiled].expire(all.clock.tickOf(filedNanos));
      } else {
        index = firstDue;
        lastNanos = Math.min(Math.min(nowNanos, secondDueNanos), filedNanos - 1);
      }
    }
    return true;
  }
}
