package io.timewheel.internal.engine;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import org.jspecify.annotations.Nullable;

/**
 * What is known of the size of recent tasks. No figure of the heap tells a flood of large tasks
 * from a cache that brings a small one with each entry. Not thread-safe.
 */
final class TaskSamples {
  /** A sample takes some microseconds. */
  private static final int MOST_EACH_SECOND = 2048;

  private static final long MEMORY_NANOS = MINUTES.toNanos(10);

  /** A service also looks large, or closed, but only in the first task that is seen to hold it. */
  private static final int LEAST_LARGE = 2;

  private static final int LEAST_DOUBTFUL = 6;

  /** Made when it is first needed, which for most applications is never. */
  private @Nullable TaskScale scale;

  private long secondStartNanos;
  private int takenThisSecond;
  private long lastNeededNanos;

  private long large;
  private long largeBytes;
  private long lastLargeBytes;

  /** Large, or not to be weighed whole. */
  private long doubtful;

  /** Returns false if the task was passed over, because too many have been weighed lately. */
  boolean take(@Nullable Object task, @Nullable Object value, long maxBytes, long nowNanos) {
    if (takenThisSecond == 0 || nowNanos - secondStartNanos > SECONDS.toNanos(1)) {
      secondStartNanos = nowNanos;
      takenThisSecond = 0;
    } else if (takenThisSecond == MOST_EACH_SECOND) {
      return false;
    }
    takenThisSecond++;
    if (scale == null) {
      scale = new TaskScale();
    }
    TaskScale.Weight weight = scale.weigh(task, value);
    // Few timers of this size take an eighth of the heap.
    boolean isLarge = weight.bytes() >= maxBytes / 8 / HeapGrowth.FEW;
    if (isLarge) {
      // The smaller of two, so that one service does not stand for all.
      largeBytes = Math.min(lastLargeBytes, weight.bytes());
      lastLargeBytes = weight.bytes();
      large++;
    }
    doubtful += isLarge || !weight.whole() ? 1 : 0;
    return true;
  }

  /** Forgets the samples once they have not been needed for a while. */
  void age(boolean needed, long nowNanos) {
    if (needed) {
      lastNeededNanos = nowNanos;
    } else if (nowNanos - lastNeededNanos > MEMORY_NANOS) {
      large = 0;
      doubtful = 0;
    }
  }

  boolean mayBeLarge() {
    return large >= LEAST_LARGE || doubtful >= LEAST_DOUBTFUL;
  }

  /** The size of the latest large tasks, or zero unless there have been some. */
  long largeTaskBytes() {
    return large >= LEAST_LARGE ? largeBytes : 0;
  }
}
