package io.timewheel.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * Says how many more timers the heap can take. A count cannot do that, since a task may hold any
 * amount of data. Not thread-safe.
 *
 * <p>The live heap is estimated as what the last collection left, plus the timers added since, as
 * if the timers alone had filled it. That errs on the high side, so an estimate never refuses a
 * timer by itself: a full collection first confirms it. The JDK does the same before it refuses a
 * direct buffer.
 */
final class HeapGuard {
  /** So few timers are never refused, whatever has filled the heap. */
  static final long FEW = 1000;

  /**
   * With fewer timers than one for each so many bytes, something else has likely filled the heap.
   */
  private static final long BYTES_PER_SUSPECT = 8192;

  /** G1 fails unless it has a few whole regions free, however small the heap. */
  private static final long MIN_RESERVE_BYTES = 4 << 20;

  private static final long APPROVAL_NANOS = MILLISECONDS.toNanos(100);
  private static final long MIN_REST_NANOS = SECONDS.toNanos(1);

  /** While the heap stays full, the collections asked for take at most this share of the time. */
  private static final int REST_FACTOR = 50;

  private final Heap heap;

  /** Up to this many timers need no look at the heap, for a short while. */
  private long approved;

  private long approvedAtNanos;

  /** The last figure seen after a collection, and at least how many timers it includes. */
  private long collectedBytes = -1;

  private long collectedPending;
  private long lastPending;
  private boolean full;
  private long restUntilNanos;

  HeapGuard(Heap heap) {
    this.heap = heap;
  }

  /** How many timers may be added before asking again. Zero refuses them. */
  long room(long pending) {
    if (pending < FEW) {
      lastPending = 0; // The heap is not read, so its next figure may be from any time before.
      approved = 0;
      return FEW - pending + FEW / 8;
    }
    long nowNanos = heap.nanoTime();
    approved = Math.min(approved, 2 * pending);
    if (pending >= approved || nowNanos - approvedAtNanos > APPROVAL_NANOS) {
      long spare = spareBytes(0, pending);
      if (spare <= 0) {
        approved = 0;
        return 0;
      }
      long bytesPerTimer = (ceilingBytes(pending) - spare) / pending + 1;
      approved = pending + Math.min(pending, spare / bytesPerTimer / 2 + 1);
      approvedAtNanos = nowNanos;
    }
    return approved - pending;
  }

  boolean hasRoomFor(long bytes, long pending) {
    return pending < FEW || spareBytes(bytes, pending) > 0;
  }

  private long spareBytes(long wantedBytes, long pending) {
    long ceiling = ceilingBytes(pending) - wantedBytes;
    long spare = ceiling - estimateLiveBytes(pending);
    if (spare > 0) {
      return spare;
    }
    long startNanos = heap.nanoTime();
    if (full && startNanos - restUntilNanos < 0) {
      return 0;
    }
    heap.collect();
    long endNanos = heap.nanoTime();
    lastPending = pending;
    spare = ceiling - estimateLiveBytes(pending);
    // Collecting again for the last few bytes would cost far more than they are worth.
    full = spare < reserveBytes() / 8;
    restUntilNanos = endNanos + Math.max(MIN_REST_NANOS, REST_FACTOR * (endNanos - startNanos));
    return spare;
  }

  private long estimateLiveBytes(long pending) {
    long used = heap.usedBytes();
    long previousPending = lastPending;
    lastPending = pending;
    if (used < heap.maxBytes() / 2) {
      return used;
    }
    long bytes = heap.bytesAfterCollection();
    if (bytes != collectedBytes) {
      collectedBytes = bytes;
      collectedPending = Math.max(1, previousPending);
    }
    long added = pending - collectedPending;
    if (added < 0) {
      // The timers that have gone are garbage until the next collection, and may have been small.
      // Only a collection can tell, and one is worth asking for again once many have gone.
      full &= -added < collectedPending / 8;
      return Math.min(used, bytes);
    }
    return Math.min(used, bytes + (long) ((double) bytes / collectedPending * added));
  }

  private long ceilingBytes(long pending) {
    long max = heap.maxBytes();
    boolean fewTimers = pending < max / BYTES_PER_SUSPECT;
    return max - (fewTimers ? Math.max(MIN_RESERVE_BYTES, reserveBytes() / 2) : reserveBytes());
  }

  private long reserveBytes() {
    return Math.max(MIN_RESERVE_BYTES, heap.maxBytes() / 16);
  }
}
