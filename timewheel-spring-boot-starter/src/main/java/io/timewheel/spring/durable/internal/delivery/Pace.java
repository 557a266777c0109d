package io.timewheel.spring.durable.internal.delivery;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * How many timers of one name to give a thread at a time: as many as its handler has lately done in
 * 20 ms. That starts at one, and at most doubles with each batch.
 */
final class Pace {
  /** For all threads together. It bounds what a crash can repeat. */
  static final int MOST_CLAIMED = 512;

  private static final long BATCH_NANOS = MILLISECONDS.toNanos(20);

  private final int largest;
  private int size = 1;

  Pace(int threads) {
    this.largest = Math.max(1, MOST_CLAIMED / threads);
  }

  synchronized int batchSize() {
    return size;
  }

  synchronized void record(int runs, long tookNanos) {
    long fitting = runs * BATCH_NANOS / Math.max(1, tookNanos);
    // It grows only by what has been seen to work, so lone timers do not make it large.
    long proven = Math.max(size, 2L * runs);
    size = (int) Math.max(1, Math.min(fitting, Math.min(proven, largest)));
  }

  synchronized void slowDown() {
    size = 1;
  }
}
