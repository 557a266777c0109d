package io.timewheel.internal.wheel;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;

/** Checks that a wheel's links, counts, positions and bitmaps agree. */
public final class WheelInvariants {
  private WheelInvariants() {}

  /** Returns every node that the bitmaps lead to, due ones included. */
  public static Set<Node> check(Wheel wheel) {
    for (Bucket slot : wheel.occupiedSlots()) {
      require(slot.size > 0, "the bitmap marks an empty slot");
      for (Chunk chunk = slot.head; chunk != null; chunk = chunk.next) {
        require(chunk.live > 0, "a slot keeps an empty chunk");
      }
    }
    Set<Node> found = Collections.newSetFromMap(new IdentityHashMap<>());
    long firstTick = Geometry.NEVER;
    for (Bucket slot : wheel.occupiedSlots()) {
      checkWindow(wheel, slot);
      firstTick = Math.min(firstTick, slot.start);
    }
    wheel.buckets().forEach(bucket -> checkChunks(wheel, bucket, found));
    require(wheel.nextTick() == firstTick, "nextTick is not the first occupied slot");
    require(found.size() == wheel.added() - wheel.removed(), "wrong total");
    for (Node node : found) {
      require(node.position < 0 || node.deadline >= wheel.earliestDeadline(), "the bound is late");
    }
    return found;
  }

  /** The size of the largest slot that opens by the given tick. */
  public static int largestSlotBy(Wheel wheel, long tick) {
    return wheel.occupiedSlots().stream()
        .filter(slot -> slot.start <= tick)
        .mapToInt(slot -> slot.size)
        .max()
        .orElse(0);
  }

  private static void checkWindow(Wheel wheel, Bucket bucket) {
    int level = bucket.level;
    require(bucket.start == Geometry.slotStart(level, bucket.start), "misaligned slot");
    require(
        level == Geometry.NEAR
            ? bucket.start >= wheel.currentTick()
            : bucket.start > wheel.currentTick(),
        "the cursor has passed an occupied slot");
    if (level < Geometry.OVERFLOW) {
      int above = Geometry.shift(level + 1);
      require(
          (bucket.start >>> above) - (wheel.currentTick() >>> above) < wheel.revolutions(level),
          "beyond the last revolution");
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
          require(
              cell >= chunk.first && cell < chunk.end && node.position == (chunk.base | cell),
              "wrong position");
          require((node.position < 0) == (bucket.level == Bucket.DUE), "wrong due mark");
          require(
              node.position < 0
                  || Math.max(wheel.tickOf(node.deadline), wheel.currentTick()) >= bucket.start,
              "a node is filed after its deadline");
          require(found.add(node), "a node is held twice");
          live++;
        }
      }
      require(live == chunk.live, "wrong chunk count");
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
