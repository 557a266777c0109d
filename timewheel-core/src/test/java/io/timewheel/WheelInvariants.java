package io.timewheel;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;

/** Checks that a wheel's links, counts, positions and bitmaps agree. */
final class WheelInvariants {
  private WheelInvariants() {}

  /** Returns every node that the bitmaps lead to, due ones included. */
  static Set<Node> check(Wheel wheel) {
    Set<Node> found = Collections.newSetFromMap(new IdentityHashMap<>());
    long[] earliest = {Geometry.NEVER};
    wheel.forEachOccupied(
        bucket -> {
          require(bucket.size > 0, "the bitmap marks an empty slot");
          checkWindow(wheel, bucket);
          checkChunks(wheel, bucket, found);
          earliest[0] = Math.min(earliest[0], bucket.start);
        });
    checkChunks(wheel, wheel.due, found);
    require(wheel.nextTick() == earliest[0], "nextTick is not the first occupied slot");
    return found;
  }

  private static void checkWindow(Wheel wheel, Bucket bucket) {
    int level = bucket.level;
    require(bucket.start == Geometry.slotStart(level, bucket.start), "misaligned slot");
    require(
        level == Geometry.NEAR ? bucket.start >= wheel.now() : bucket.start > wheel.now(),
        "the cursor has passed an occupied slot");
    if (level < Geometry.OVERFLOW) {
      int above = Geometry.shift(level + 1);
      require(
          (bucket.start >>> above) - (wheel.now() >>> above) <= 1, "beyond the next revolution");
    }
  }

  private static void checkChunks(Wheel wheel, Bucket bucket, Set<Node> found) {
    int size = 0;
    Chunk previous = null;
    for (Chunk chunk = bucket.head; chunk != null; chunk = chunk.next) {
      require(chunk.previous == previous && chunk.bucket == bucket, "broken link");
      int live = 0;
      for (int cell = 0; cell < chunk.cells.length; cell++) {
        Node node = chunk.cells[cell];
        if (node != null) {
          require(cell < chunk.end && node.position == (chunk.base | cell), "wrong position");
          require(node.isDue() == (bucket == wheel.due), "wrong due mark");
          require(
              node.isDue() || Math.max(wheel.tickOf(node.deadline), wheel.now()) >= bucket.start,
              "a node is filed after its deadline");
          require(found.add(node), "a node is held twice");
          live++;
        }
      }
      require(live > 0 && live == chunk.live, "wrong chunk count");
      size += live;
      previous = chunk;
    }
    require(bucket.tail == previous && bucket.size == size, "wrong tail or slot count");
  }

  private static void require(boolean condition, String fault) {
    if (!condition) {
      throw new AssertionError(fault);
    }
  }
}
