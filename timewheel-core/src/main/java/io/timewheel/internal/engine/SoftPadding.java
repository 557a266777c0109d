package io.timewheel.internal.engine;

import java.lang.ref.SoftReference;
import java.util.ArrayDeque;
import java.util.function.LongSupplier;

/**
 * Fills part of the heap with arrays that only soft references hold. The JVM must clear all such
 * references before it throws an {@link OutOfMemoryError}, so padding causes none in a heap that
 * has room for the first 16 KB. The exceptions are a collector that native code holds up, before
 * Java 22, and ZGC before Java 20. Not thread-safe.
 */
final class SoftPadding {
  private static final int FIRST_CHUNK_BYTES = 16 << 10;

  /** At most, under any layout of objects. */
  private static final int HEADER_BYTES = 24;

  private final LongSupplier usedBytes;

  /**
   * About one of G1's regions. Small chunks would end up in gaps that are of no use to large tasks.
   */
  private final long fullChunkBytes;

  private final ArrayDeque<SoftReference<byte[]>> chunks = new ArrayDeque<>();

  private long heldBytes;

  /** What was in use before the newest chunk was made. */
  private long usedWithPadding;

  SoftPadding(long maxBytes, LongSupplier usedBytes) {
    this.fullChunkBytes =
        Math.min(32 << 20, Math.max(1 << 20, Long.highestOneBit(maxBytes / 2048)));
    this.usedBytes = usedBytes;
  }

  /**
   * See {@link Heap#pad}. It never calls {@code get}, which could keep a chunk from being cleared.
   */
  long resize(long bytes) {
    boolean takenBack = heldBytes > heldBytes();
    if (bytes == 0 || takenBack) {
      release();
    }
    try {
      long result = growTo(bytes);
      return takenBack && result == Heap.FITS ? tryAsMuchAgain() : result;
    } catch (OutOfMemoryError collectorHeldUp) {
      release();
      return Heap.UNKNOWN;
    }
  }

  long heldBytes() {
    return chunks.isEmpty() || chunks.getFirst().refersTo(null) ? 0 : heldBytes;
  }

  /** Padding that only just fits would be taken back at once, for a full collection each time. */
  private long tryAsMuchAgain() {
    int count = chunks.size();
    long bytes = heldBytes;
    long result = growTo(2 * bytes);
    while (chunks.size() > count) {
      chunks.removeLast().clear();
    }
    heldBytes = Math.min(heldBytes, bytes);
    return result;
  }

  private long growTo(long bytes) {
    while (heldBytes < bytes) {
      // No larger than those before it together, so that clearing them makes room for it.
      int size = (int) Math.min(fullChunkBytes, Math.max(FIRST_CHUNK_BYTES, heldBytes));
      long used = usedBytes.getAsLong();
      SoftReference<byte[]> newest = chunks.peekLast();
      // A collection may have cleared them since the last look, and then this figure is too low.
      if (newest != null && newest.refersTo(null)) {
        release();
        return usedWithPadding;
      }
      usedWithPadding = used;
      chunks.add(new SoftReference<>(new byte[size - HEADER_BYTES]));
      heldBytes += size;
      // Older ones are also cleared just for their age.
      if (newest != null && newest.refersTo(null)) {
        release();
        return used;
      }
    }
    return heldBytes() < bytes ? Heap.UNKNOWN : Heap.FITS;
  }

  private void release() {
    heldBytes = 0;
    while (!chunks.isEmpty()) {
      chunks.removeLast().clear();
    }
  }
}
