package io.timewheel.internal.wheel;

import static io.timewheel.internal.wheel.Geometry.OVERFLOW;

import java.util.Comparator;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What lies beyond the five levels: one bucket for each occupied stretch of 2^32 ticks. A node here
 * is not looked at again until its own stretch comes up.
 */
final class OverflowLevel implements Level, Comparator<Bucket> {
  private final ChunkTable table;

  /** Each bucket is its own key, so that neither a search nor a removal allocates. */
  private final NavigableMap<Bucket, Bucket> buckets = new TreeMap<>(this);

  /** The key to search with. It becomes the bucket if there is none yet. */
  private Bucket spare;

  OverflowLevel(ChunkTable table) {
    this.table = table;
    this.spare = new Bucket(table, OVERFLOW);
  }

  @Override
  public int compare(Bucket a, Bucket b) {
    return Long.compare(a.start, b.start);
  }

  @Override
  public Bucket occupy(long tick) {
    spare.start = Geometry.slotStart(OVERFLOW, tick);
    Bucket bucket = buckets.get(spare);
    if (bucket == null) {
      bucket = spare;
      spare = new Bucket(table, OVERFLOW);
      buckets.put(bucket, bucket);
    }
    return bucket;
  }

  @Override
  public void vacate(Bucket bucket) {
    buckets.remove(bucket);
  }

  @Override
  public boolean isEmpty() {
    return buckets.isEmpty();
  }

  @Override
  public @Nullable Bucket first(long currentTick) {
    return buckets.isEmpty() ? null : buckets.firstKey();
  }

  @Override
  public @Nullable Bucket after(Bucket bucket) {
    return buckets.higherKey(bucket);
  }
}
