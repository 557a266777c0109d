package io.timewheel.internal.wheel;

import org.jspecify.annotations.Nullable;

/**
 * One of the five fixed levels. The ring holds several revolutions: the current one, and later ones
 * for the nodes that the level above hands down ahead of time.
 */
final class RingLevel implements Level {
  private final ChunkTable table;
  private final int level;
  private final int shift;
  private final @Nullable Bucket[] ring;

  /** One bit for each slot. */
  private final long[] occupied;

  /** One bit for each word of {@link #occupied} that is not zero. */
  private long occupiedWords;

  RingLevel(ChunkTable table, int level, int revolutions) {
    this.table = table;
    this.level = level;
    this.shift = Geometry.shift(level);
    this.ring = new Bucket[revolutions * Geometry.slotCount(level)];
    this.occupied = new long[ring.length / Long.SIZE];
  }

  @Override
  public Bucket occupy(long tick) {
    int index = indexOf(tick);
    Bucket bucket = ring[index];
    if (bucket == null) {
      bucket = new Bucket(table, level);
      ring[index] = bucket;
    }
    if (bucket.size == 0) {
      bucket.restart(tick >>> shift << shift);
      occupied[index >>> 6] |= 1L << index;
      occupiedWords |= 1L << (index >>> 6);
    }
    return bucket;
  }

  @Override
  public void vacate(Bucket bucket) {
    int index = indexOf(bucket.start);
    int word = index >>> 6;
    occupied[word] &= ~(1L << index);
    if (occupied[word] == 0) {
      occupiedWords &= ~(1L << word);
    }
  }

  @Override
  public boolean isEmpty() {
    return occupiedWords == 0;
  }

  @Override
  public @Nullable Bucket first(long currentTick) {
    return occupiedWords == 0 ? null : firstFrom(indexOf(currentTick));
  }

  @Override
  public @Nullable Bucket after(Bucket bucket) {
    Bucket next = firstFrom((indexOf(bucket.start) + 1) & (ring.length - 1));
    return next != null && next.start > bucket.start ? next : null;
  }

  /** Searches once round the ring. */
  private @Nullable Bucket firstFrom(int index) {
    int word = index >>> 6;
    long bits = occupied[word] & (-1L << index);
    if (bits == 0) {
      if (occupiedWords == 0) {
        return null;
      }
      long laterWords = occupiedWords & (-2L << word);
      word = Long.numberOfTrailingZeros(laterWords != 0 ? laterWords : occupiedWords);
      bits = occupied[word];
    }
    return ring[word << 6 | Long.numberOfTrailingZeros(bits)];
  }

  private int indexOf(long tick) {
    return (int) (tick >>> shift) & (ring.length - 1);
  }
}
