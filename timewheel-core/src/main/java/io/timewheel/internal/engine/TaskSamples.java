package io.timewheel.internal.engine;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * What is known of the size of recent tasks. No figure of the heap tells a flood of large tasks
 * from a cache that brings a small one with each entry. Not thread-safe.
 */
final class TaskSamples {
  /** Bounds the cost to an application that schedules at a high rate. */
  private static final int MOST_EACH_SECOND = 8192;

  private static final long MEMORY_NANOS = MINUTES.toNanos(10);

  /** A service looks large or closed too, in the first task that holds it. So it takes several. */
  private static final int LEAST_LARGE = 4;

  private static final int LEAST_DOUBTFUL = 16;

  private final Heap heap;

  private long secondStartNanos;
  private int takenThisSecond;
  private long lastNeededNanos;

  private long large;
  private long largeBytesInAll;
  private long lastLargeBytes;

  /** The smaller of the last two, so that one service does not stand for all. */
  private long largeBytesEach;

  /** A bit for each of the last 64 samples, set if it was large or could not be weighed whole. */
  private long doubtful;

  TaskSamples(Heap heap) {
    this.heap = heap;
  }

  /** Returns false if too many tasks have been weighed lately. */
  boolean allowAnother() {
    long nowNanos = heap.nanoTime();
    if (takenThisSecond == 0 || nowNanos - secondStartNanos > SECONDS.toNanos(1)) {
      secondStartNanos = nowNanos;
      takenThisSecond = 0;
    } else if (takenThisSecond == MOST_EACH_SECOND) {
      return false;
    }
    takenThisSecond++;
    return true;
  }

  void add(TaskScale.Weight weight) {
    // Few timers of this size take an eighth of the heap.
    boolean isLarge = weight.bytes() >= heap.maxBytes() / 8 / HeapGrowth.FEW;
    if (isLarge) {
      large++;
      largeBytesInAll += weight.bytes();
      largeBytesEach = Math.min(lastLargeBytes, weight.bytes());
      lastLargeBytes = weight.bytes();
    }
    doubtful = (doubtful << 1) | (isLarge || !weight.whole() ? 1 : 0);
  }

  /** Forgets the samples once they have not been needed for a while. */
  void age(boolean needed) {
    long nowNanos = heap.nanoTime();
    if (needed) {
      lastNeededNanos = nowNanos;
    } else if (nowNanos - lastNeededNanos > MEMORY_NANOS) {
      large = 0;
      largeBytesInAll = 0;
      doubtful = 0;
    }
  }

  boolean mayBeLarge() {
    return Long.bitCount(doubtful) >= LEAST_DOUBTFUL;
  }

  /** The size of the latest large tasks, or zero until they have brought a 32nd of a heap. */
  long largeTaskBytes() {
    return large >= LEAST_LARGE && largeBytesInAll >= heap.maxBytes() / 32 ? largeBytesEach : 0;
  }
}
