package io.timewheel.internal.engine;

/** A model of a heap whose young generation is a third of it. */
final class ModelHeap implements Heap {
  static final long MAX = 128L << 20;

  long live;
  long garbage;
  long afterCollection;
  long nanos;
  int fullCollections;
  boolean ignoresRequests;
  boolean heldUp;

  /** What only soft references hold, besides the padding. */
  long soft;

  long padding;
  int softClearings;

  /** How much fits, which the figures do not tell. */
  long capacity = MAX;

  /** So many times, the padding is cleared for its age while there is still room. */
  int earlyClearings;

  void allocate(long liveBytes, long garbageBytes) {
    live += liveBytes;
    garbage += garbageBytes;
    if (usedBytes() - afterCollection > MAX / 3 || usedBytes() > capacity) {
      collectAll();
    }
    if (live + soft + padding > capacity) {
      clearSoft();
    }
    if (live >= capacity) {
      throw new AssertionError("out of memory");
    }
  }

  private void collectAll() {
    garbage = 0;
    afterCollection = live + soft;
  }

  private void clearSoft() {
    softClearings++;
    soft = 0;
    padding = 0;
    collectAll();
  }

  @Override
  public long pad(long bytes) {
    garbage += bytes == 0 ? padding : 0;
    padding = bytes;
    if (bytes > 0 && live + soft + padding > capacity) {
      clearSoft();
      return earlyClearings-- > 0 ? live : capacity;
    }
    if (bytes > 0 && usedBytes() + padding > capacity) {
      collectAll();
    }
    return FITS;
  }

  @Override
  public long maxBytes() {
    return MAX;
  }

  @Override
  public long usedBytes() {
    return live + garbage + soft;
  }

  @Override
  public long bytesAfterCollection() {
    return afterCollection;
  }

  @Override
  public boolean collect() {
    if (ignoresRequests || heldUp) {
      return false;
    }
    fullCollections++;
    collectAll();
    return true;
  }

  @Override
  public boolean collectsOnRequest() {
    return !ignoresRequests;
  }

  @Override
  public boolean collectsConcurrently() {
    return false;
  }

  @Override
  public long nanoTime() {
    return nanos;
  }
}
