package io.timewheel.internal.wheel;

import org.jspecify.annotations.Nullable;

/** The slots of one level, and which of them are occupied. */
interface Level {
  /** Returns the slot that covers {@code tick}, marked as occupied. */
  Bucket occupy(long tick);

  /** Notes that a slot has lost its last node. */
  void vacate(Bucket bucket);

  boolean isEmpty();

  /** The occupied slot that opens first. */
  @Nullable Bucket first(long currentTick);

  /** The occupied slot that opens next after the given one. */
  @Nullable Bucket after(Bucket bucket);
}
