package io.timewheel;

import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What lies beyond the five levels: one bucket for each occupied stretch of 2^32 ticks. A node here
 * is not looked at again until its own stretch comes up.
 */
final class OverflowLevel implements Level {
  private final ChunkTable table;
  private final NavigableMap<Long, Bucket> byStart = new TreeMap<>();

  OverflowLevel(ChunkTable table) {
    this.table = table;
  }

  @Override
  public Bucket add(Node node, long tick) {
    long start = Geometry.slotStart(Geometry.OVERFLOW, tick);
    Bucket bucket = byStart.get(start);
    if (bucket == null) {
      bucket = new Bucket(table, Geometry.OVERFLOW);
      bucket.start = start;
      byStart.put(start, bucket);
    }
    bucket.append(node);
    return bucket;
  }

  @Override
  public void vacate(Bucket bucket) {
    byStart.remove(bucket.start);
  }

  @Override
  public @Nullable Bucket first(long now) {
    return byStart.isEmpty() ? null : byStart.firstEntry().getValue();
  }

  @Override
  public void forEachOccupied(Consumer<Bucket> action) {
    byStart.values().forEach(action);
  }
}
