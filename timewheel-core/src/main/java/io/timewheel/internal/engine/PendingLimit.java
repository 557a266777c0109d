package io.timewheel.internal.engine;

import static io.timewheel.internal.wheel.Geometry.NEVER;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.lang.invoke.VarHandle;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Limits the pending entries without a shared counter. A stripe draws credit for a number of new
 * entries, and looks at the other stripes only when that is used up. Credit that other stripes hold
 * when the limit is reached is the overshoot: at most 1% of the limit plus one for each stripe.
 */
public final class PendingLimit {
  /** In place of a count: entries are refused when they have nearly filled the heap. */
  public static final long BY_HEAP = Long.MAX_VALUE;

  private static final int MAX_CREDIT = 1024;

  /** 1 ms for each 128 MB, in which a thread cannot allocate more than about a tenth of them. */
  static final long CREDIT_NANOS = Runtime.getRuntime().maxMemory() / 128;

  private final long maxPending;
  private final Stripe[] stripes;

  @GuardedBy("this")
  private final HeapGuard heap;

  /** Those that draw credit. Guarded by this object, apart from their arrival. */
  final Callers callers = new Callers();

  /** Whether a stripe may still hold credit for more than one entry. */
  @GuardedBy("this")
  private boolean grantedMany;

  private final TaskScale scale = new TaskScale();

  /** Of keys whose value has changed, the longest waiting first. Guarded by this object. */
  private final Set<EntryWatch> toWeighAgain = new LinkedHashSet<>();

  PendingLimit(long maxPending, Stripe[] stripes, Heap heap) {
    this.maxPending = maxPending;
    this.stripes = stripes;
    this.heap = new HeapGuard(heap, callers, stripes.length);
  }

  public long maxPending() {
    return maxPending;
  }

  /** The entries that are held, read without a lock. Never more than there really were. */
  public long pending() {
    // Arrivals are read before departures.
    long pending = 0;
    for (Stripe stripe : stripes) {
      pending += stripe.wheel.added();
    }
    VarHandle.acquireFence();
    for (Stripe stripe : stripes) {
      pending -= stripe.wheel.removed();
    }
    return Math.max(0, pending);
  }

  /** Whether the entries may take this many more bytes in one piece. */
  public synchronized boolean hasRoomFor(long bytes) {
    return maxPending != BY_HEAP || heap.hasRoomFor(bytes, pending());
  }

  /**
   * @param entries zero if the limit has been reached, or if a sample is wanted first
   * @param lapsesNanos since tasks far larger than those before could fill the heap with the rest
   * @param refundable whether an entry that is cancelled leaves its credit to the next
   * @param wantsSample whether to give the entry to {@link PendingLimit#weigh} and draw again
   * @param changed for the caller to weigh again, once it holds no lock
   */
  record Credit(
      int entries,
      long lapsesNanos,
      boolean refundable,
      boolean wantsSample,
      @Nullable EntryWatch changed) {}

  /** What an entry's task weighs, and whether the entry still holds it. */
  record Sample(TaskScale.Weight weight, BooleanSupplier isPending) {}

  synchronized Credit grant(long nowNanos, boolean mayWeigh, @Nullable Sample sample) {
    long pending = pending();
    if (sample != null) {
      heap.addSample(sample.weight(), sample.isPending(), pending);
    }
    boolean byHeap = maxPending == BY_HEAP;
    long share =
        byHeap
            ? heap.credit(pending, admitted(), mayWeigh)
            : Math.min(maxPending - pending, maxPending / 100 / stripes.length + 1);
    if (grantedMany && heap.wantsEveryTask()) {
      // The first weighing is slow, and meanwhile other threads would fill the heap unseen.
      for (Stripe stripe : stripes) {
        stripe.revokeCredit();
      }
      grantedMany = false;
    }
    grantedMany |= share > 1;
    return new Credit(
        (int) Math.max(0, Math.min(MAX_CREDIT, share)),
        byHeap ? EngineClock.after(nowNanos, CREDIT_NANOS) : NEVER,
        heap.refundsCancelledTimer(pending),
        heap.wantsSample(),
        nextToWeighAgain());
  }

  private @Nullable EntryWatch nextToWeighAgain() {
    if (toWeighAgain.isEmpty()) {
      return null;
    }
    Iterator<EntryWatch> waiting = toWeighAgain.iterator();
    EntryWatch first = waiting.next();
    waiting.remove();
    return first;
  }

  /** Called with no lock held. Each caller weighs its own, so that none can run ahead unseen. */
  Sample weigh(Entry entry, @Nullable Object value) {
    EntryWatch watch = new EntryWatch(entry, admitted(), scale, toWeighAgain);
    return new Sample(watch.weigh(entry.task, value), watch);
  }

  private long admitted() {
    long admitted = 0;
    for (Stripe stripe : stripes) {
      admitted += stripe.admitted;
    }
    return admitted;
  }
}
