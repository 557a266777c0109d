package io.timewheel.internal.engine;

import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * Says how many more timers the heap can take. A count cannot do that, since a task may hold any
 * amount of data. Not thread-safe.
 *
 * <p>The {@link HeapEstimate} errs on the high side, so it never refuses a timer by itself: a full
 * collection first confirms it. The JDK does the same before it refuses a direct buffer. Nor is a
 * timer refused when, by the {@link HeapGrowth}, something else has filled the heap.
 */
final class HeapGuard {
  /** So few timers are never refused, whatever has filled the heap. */
  static final long FEW = 1000;

  /** G1 fails unless it has a few whole regions free, however small the heap. */
  private static final long MIN_RESERVE_BYTES = 4 << 20;

  /** Room is given as if the next tasks were this large, whatever those before have been. */
  private static final long LARGE_TASK_BYTES = 64 << 10;

  private static final long MIN_REST_NANOS = SECONDS.toNanos(1);

  /** While the heap stays full, the collections asked for take at most this share of the time. */
  private static final int REST_FACTOR = 50;

  private final Heap heap;
  private final HeapEstimate estimate;
  private final HeapGrowth growth = new HeapGrowth();
  private boolean refusing;

  /** How many timers there were when a collection last found the heap full; otherwise zero. */
  private long fullAtPending;

  private long restUntilNanos;

  HeapGuard(Heap heap) {
    this.heap = heap;
    this.estimate = new HeapEstimate(heap);
  }

  /** How many timers may be added before asking again. Zero refuses them. */
  long room(long pending) {
    if (pending < FEW) {
      estimate.forget();
      growth.forget();
      return FEW - pending + FEW / 8;
    }
    long spare = spareBytes(0, pending);
    refusing = spare <= 0;
    long bytesEach = Math.max(LARGE_TASK_BYTES, estimate.bytesPerTimer());
    return refusing ? 0 : Math.min(pending, (spare + MIN_RESERVE_BYTES / 2) / bytesEach + 1);
  }

  boolean hasRoomFor(long bytes, long pending) {
    return pending < FEW || spareBytes(bytes, pending) > 0;
  }

  /** Positive unless the timers are to be refused. */
  private long spareBytes(long wantedBytes, long pending) {
    long max = heap.maxBytes();
    long reserve = Math.max(MIN_RESERVE_BYTES, max / 16);
    long ceiling = max - reserve - wantedBytes;
    long used = heap.usedBytes();
    long nowNanos = heap.nanoTime();
    growth.observe(pending, used, nowNanos, refusing);
    long live = estimate.liveBytes(pending, used);
    if (live >= ceiling && growth.isDueToTimers(pending, live + wantedBytes, max)) {
      // The timers that have gone are garbage until the next collection, and may have been small.
      // Only a collection can tell, and one is worth asking for again once many have gone.
      boolean resting = pending > fullAtPending - fullAtPending / 8 && fullAtPending > 0;
      if (!resting || nowNanos - restUntilNanos >= 0) {
        live = estimate.collect(pending);
        long endNanos = heap.nanoTime();
        // Collecting again for the last few bytes would cost far more than they are worth.
        fullAtPending = ceiling - live < reserve / 8 ? pending : 0;
        restUntilNanos = endNanos + Math.max(MIN_REST_NANOS, REST_FACTOR * (endNanos - nowNanos));
      }
      boolean dueToTimers =
          estimate.isConfirmed()
              ? growth.isDueToTimers(pending, estimate.collectedBytes() + wantedBytes, max)
              : HeapGrowth.areVeryMany(pending, max);
      if (live >= ceiling && dueToTimers) {
        return 0;
      }
    }
    return Math.max(1, ceiling - live);
  }
}
