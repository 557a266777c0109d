package io.timewheel.internal.stripe;

import static io.timewheel.internal.wheel.Geometry.NEVER;

/**
 * The earliest times at which one stripe has work. The stripe writes them under its lock, and any
 * thread reads them without. They are an object apart from the stripe, so that reading them does
 * not touch the cache line that producers write.
 *
 * <p>A bound is lowered before the work is added, and raised only by a thread that has looked at
 * the wheel. So it can be too early, after a cancel, but never too late.
 */
final class Bounds {
  /** No entry in a slot has an earlier deadline. Read it before {@link #dueNanos}. */
  volatile long filedNanos = NEVER;

  /** No entry in the due queue has an earlier deadline. */
  volatile long dueNanos = NEVER;

  /** When to start on the next large slot that is cascaded ahead of time. */
  volatile long cascadeNanos = NEVER;
}
