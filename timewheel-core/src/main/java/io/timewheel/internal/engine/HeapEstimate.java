package io.timewheel.internal.engine;

/**
 * Estimates the live heap as what the last collection left, plus the timers added since. Each is
 * taken to be as large as if timers alone had filled the heap, or had made it grow between the last
 * two collections if that gives more, or as their tasks were seen to be. Not thread-safe.
 */
final class HeapEstimate {
  private final Heap heap;

  /** The last figure seen after a collection, and at least how many timers it includes. */
  private long collectedBytes = -1;

  private long collectedPending;
  private long lastPending;

  /** By the {@link Holdings}: at that collection, and at the last update. */
  private long collectedHeldBytes;

  private long lastHeldBytes;
  private long lastUsedBytes;
  private long bytesPerTimer;

  HeapEstimate(Heap heap) {
    this.heap = heap;
  }

  /** The heap has not been watched, so its next figure may be from any time before. */
  void forget() {
    collectedBytes = -1;
    lastPending = 0;
    bytesPerTimer = 0;
  }

  long collectedBytes() {
    return collectedBytes;
  }

  long bytesPerTimer() {
    return bytesPerTimer;
  }

  void update(long pending, long heldBytes, long usedBytes) {
    long heldBefore = Math.min(lastHeldBytes, heldBytes);
    lastHeldBytes = heldBytes;
    lastUsedBytes = usedBytes;
    if (usedBytes < heap.maxBytes() / 4) {
      forget();
      lastPending = pending;
      return;
    }
    long bytes = heap.bytesAfterCollection();
    if (bytes != collectedBytes) {
      long included = Math.max(1, Math.min(lastPending, pending));
      boolean comparable = collectedBytes >= 0 && included > collectedPending;
      long growthEach = comparable ? (bytes - collectedBytes) / (included - collectedPending) : 0;
      bytesPerTimer = Math.max(bytes / included, growthEach) + 1;
      collectedBytes = bytes;
      collectedPending = included;
      collectedHeldBytes = heldBefore;
    }
    lastPending = pending;
  }

  /**
   * As of the last update. Each timer since the last collection is taken to hold at least {@code
   * leastEach} bytes.
   */
  long liveBytes(long leastEach) {
    if (collectedBytes < 0) {
      return lastUsedBytes;
    }
    double added =
        (double) Math.max(bytesPerTimer, leastEach) * Math.max(0, lastPending - collectedPending);
    double grown = Math.max(added, (double) (lastHeldBytes - collectedHeldBytes));
    return (long) Math.min((double) lastUsedBytes, collectedBytes + grown);
  }

  /**
   * Takes in a collection that has just been asked for. If none took place, the last one has to do.
   */
  long afterFullCollection(long pending, long heldBytes) {
    lastPending = pending;
    update(pending, heldBytes, heap.usedBytes());
    return Math.min(liveBytes(0), heap.bytesAfterCollection());
  }
}
