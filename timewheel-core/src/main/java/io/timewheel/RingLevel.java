package io.timewheel;

import static java.util.Objects.requireNonNull;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One of the five fixed levels. The ring holds two revolutions: the current one, and the next one
 * for the nodes that the level above hands down ahead of time.
 */
final class RingLevel implements Level {
  private final ChunkTable table;
  private final int level;
  private final int shift;
  private final @Nullable Bucket[] ring;
  private final long[] occupied;

  RingLevel(ChunkTable table, int level) {
    this.table = table;
    this.level = level;
    this.shift = Geometry.shift(level);
    this.ring = new Bucket[2 * Geometry.slotCount(level)];
    this.occupied = new long[ring.length / Long.SIZE];
  }

  @Override
  public Bucket add(Node node, long tick) {
    int index = indexOf(tick);
    Bucket bucket = ring[index];
    if (bucket == null) {
      bucket = new Bucket(table, level);
      ring[index] = bucket;
    }
    bucket.append(node);
    if (bucket.size == 1) {
      bucket.start = Geometry.slotStart(level, tick);
      occupied[index >>> 6] |= 1L << index;
    }
    return bucket;
  }

  @Override
  public void vacate(Bucket bucket) {
    int index = indexOf(bucket.start);
    occupied[index >>> 6] &= ~(1L << index);
  }

  @Override
  public @Nullable Bucket first(long now) {
    int cursor = indexOf(now);
    int word = cursor >>> 6;
    long bits = occupied[word] & (-1L << cursor);
    // The last round comes back to the cursor's word, for the bits below the cursor.
    for (int left = occupied.length; bits == 0; left--) {
      if (left == 0) {
        return null;
      }
      word = (word + 1) & (occupied.length - 1);
      bits = occupied[word];
    }
    return ring[word << 6 | Long.numberOfTrailingZeros(bits)];
  }

  @Override
  public void forEachOccupied(Consumer<Bucket> action) {
    for (int word = 0; word < occupied.length; word++) {
      for (long bits = occupied[word]; bits != 0; bits &= bits - 1) {
        action.accept(requireNonNull(ring[word << 6 | Long.numberOfTrailingZeros(bits)]));
      }
    }
  }

  private int indexOf(long tick) {
    return (int) (tick >>> shift) & (ring.length - 1);
  }
}
