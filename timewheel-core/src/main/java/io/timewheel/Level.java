package io.timewheel;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The slots of one level, and which of them are occupied. */
interface Level {
  /** Appends a node to the slot that covers {@code tick}, and returns that slot. */
  Bucket add(Node node, long tick);

  /** Notes that a bucket has lost its last node. */
  void vacate(Bucket bucket);

  /** The occupied slot that opens first. */
  @Nullable Bucket first(long now);

  void forEachOccupied(Consumer<Bucket> action);
}
