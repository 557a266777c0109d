package io.timewheel.internal.engine;

/**
 * How full the heap may get. Its maximum can promise a third too much, because no figure shows the
 * room that is lost at the ends of regions that hold large arrays. Only filling it shows that.
 *
 * <p>So from half full, a cushion of {@linkplain Heap#pad padding} is held. If the heap runs out
 * early, the JVM takes the cushion instead of failing, and the attempt to put it back finds the
 * true capacity. Not thread-safe.
 */
final class HeapCapacity {
  /** G1 fails unless it has a few whole regions free, however small the heap. */
  static final long MIN_RESERVE_BYTES = 4 << 20;

  /** Less than what any timer saves over one on Spring's scheduler. */
  private static final long SAVED_BYTES_EACH = 32;

  private final Heap heap;

  private long askedBytes;

  /** What was in use when the heap last ran out, unless it has held more since. */
  private long foundBytes = Long.MAX_VALUE;

  /**
   * Whether it has been looked for since the heap came near its ceiling. No cushion is then held.
   */
  private boolean known;

  HeapCapacity(Heap heap) {
    this.heap = heap;
  }

  /**
   * A narrow reserve takes little from a cache that only looks like a flood. So it is wider than a
   * 32nd only by what the timers have saved.
   */
  void reserveBeside(long pending) {
    askedBytes = Math.max(heap.maxBytes() / 32, pending * SAVED_BYTES_EACH);
  }

  void reserveWidely() {
    askedBytes = Long.MAX_VALUE;
  }

  /** The least that can stop a flood in time, for when there may be none. */
  void reserveOnlyFor(long nextBytes) {
    askedBytes = Math.min(heap.maxBytes() / 32, MIN_RESERVE_BYTES + nextBytes);
  }

  /** Left free for the application. A concurrent collector needs much of it for itself. */
  long reserveBytes() {
    return heap.collectsConcurrently()
        ? wideReserveBytes()
        : Math.min(wideReserveBytes(), Math.max(MIN_RESERVE_BYTES, askedBytes));
  }

  private long wideReserveBytes() {
    return Math.max(MIN_RESERVE_BYTES, heap.maxBytes() / 16);
  }

  /**
   * A wide reserve covers a small loss, such as every collector has. A larger one comes on top of
   * it.
   */
  long ceilingBytes() {
    long lostBytes = Math.max(0, heap.maxBytes() - foundBytes);
    // Padding packs better than large tasks, so it finds more room than they will. A concurrent
    // collector has more padding, and needs the wider margin.
    long marginBytes = (heap.collectsConcurrently() ? 2 : 1) * wideReserveBytes();
    long leastBytes = Math.min(wideReserveBytes(), lostBytes + reserveBytes());
    return heap.maxBytes() - Math.max(leastBytes, lostBytes + Math.min(lostBytes, marginBytes));
  }

  boolean goesWithoutCushion() {
    return known;
  }

  /** How much can be added without the heap running out unnoticed. */
  long safeStepBytes(long liveBytes) {
    return Math.max(0, heap.maxBytes() / 2 - liveBytes) + cushionBytes() / 2;
  }

  /** Holds the cushion if it is needed. Returns whether the heap ran out as it was put back. */
  boolean watch(long liveBytes) {
    known &= isNearCeiling(liveBytes);
    if (known || liveBytes < heap.maxBytes() / 2) {
      return false;
    }
    long usedBytes = heap.pad(cushionBytes());
    known = usedBytes >= 0;
    foundBytes = known ? usedBytes : foundBytes;
    return known;
  }

  void dropCushion() {
    var unused = heap.pad(0);
  }

  /**
   * Pads a heap that seems nearly full until it runs out, which also makes the JVM drop whatever
   * else only soft references hold. Returns whether the figures can now be relied on, which they
   * cannot if the padding fitted after all.
   *
   * @param collected whether the JVM has just collected on request
   */
  boolean fill(long wantedBytes, boolean collected) {
    long usedBytes = padOnce(wantedBytes);
    if (usedBytes >= 0 && heap.maxBytes() - usedBytes > wideReserveBytes() / 2) {
      // That would lower the ceiling by much. But G1 can clear even new padding for its age while a
      // region or two could still be had, which looks the same. So it must happen twice.
      long again = padOnce(wantedBytes);
      usedBytes = again == Heap.FITS ? again : Math.max(usedBytes, again);
    }
    known = usedBytes >= 0;
    if (usedBytes == Heap.UNKNOWN) {
      return collected;
    }
    foundBytes = known ? usedBytes : Long.MAX_VALUE;
    return known;
  }

  private long padOnce(long wantedBytes) {
    long usedBytes = heap.pad(wideReserveBytes() + cushionBytes() + wantedBytes);
    dropCushion();
    return usedBytes;
  }

  private boolean isNearCeiling(long liveBytes) {
    return liveBytes >= ceilingBytes() - 2 * cushionBytes();
  }

  /**
   * At least four of G1's regions. A concurrent collector that has run out first takes some of it
   * for itself.
   */
  private long cushionBytes() {
    long least =
        heap.collectsConcurrently() ? Math.min(wideReserveBytes(), 64 << 20) : MIN_RESERVE_BYTES;
    return Math.max(least, heap.maxBytes() / 256);
  }
}
