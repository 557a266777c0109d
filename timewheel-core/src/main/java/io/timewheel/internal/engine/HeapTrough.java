package io.timewheel.internal.engine;

import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * The level that collections keep bringing the heap back to. While they do, whatever is above it is
 * garbage or belongs to timers that have come since, and no collection needs to be asked for to
 * learn that. Not thread-safe.
 */
final class HeapTrough {
  private static final long SECOND = SECONDS.toNanos(1);

  /** The least that has been in use at this level, or zero if there is no level. */
  private long levelBytes;

  /** How often the heap has come back to it. */
  private int returns;

  /** What was in use when it last did, and how many timers there were. */
  private long lastBytes;

  private long lastPending;

  /** The fewest timers since then. Any above that number may be new, and larger. */
  private long leastPending;

  private long trustedUntilNanos;
  private long lastUsedBytes;

  /** A fall in use shows that there has been a collection. */
  void observe(long pending, long usedBytes, long toleranceBytes, long nowNanos) {
    leastPending = Math.min(leastPending, pending);
    boolean collected = usedBytes < lastUsedBytes;
    lastUsedBytes = usedBytes;
    boolean outdated =
        levelBytes == 0
            || nowNanos - trustedUntilNanos > SECOND
            || plusNewTimers(pending, meanBytes()) - lastBytes > 2 * toleranceBytes;
    if (collected && (outdated || usedBytes - levelBytes < toleranceBytes)) {
      add(pending, usedBytes, toleranceBytes, nowNanos + SECOND);
    }
  }

  /** Takes in what a collection has left, which is to be relied on until the given time. */
  void add(long pending, long leftBytes, long toleranceBytes, long untilNanos) {
    if (levelBytes > 0 && Math.abs(leftBytes - levelBytes) < toleranceBytes) {
      returns = Math.min(2, returns + 1);
      levelBytes = Math.min(levelBytes, leftBytes);
    } else {
      returns = 0;
      levelBytes = leftBytes;
    }
    lastBytes = leftBytes;
    lastUsedBytes = leftBytes;
    lastPending = pending;
    leastPending = pending;
    trustedUntilNanos = untilNanos;
  }

  void forget() {
    levelBytes = 0;
    returns = 0;
  }

  /** Whether the heap has lately come back to where it was before. */
  boolean holds(long nowNanos) {
    return returns > 0 && nowNanos - trustedUntilNanos < 0;
  }

  /** Whether it has done so twice, and new tasks of this size are like those that they replace. */
  boolean holdsFirmly(long taskBytes, long nowNanos) {
    return returns > 1 && holds(nowNanos) && taskBytes <= meanBytes();
  }

  long levelBytes() {
    return levelBytes;
  }

  /** The live bytes, if each timer above the last number holds so many. */
  long plusNewTimers(long pending, long bytesEach) {
    return plus(pending - lastPending, bytesEach);
  }

  /** The live bytes, if the timers that went were empty and the new ones are of average size. */
  long plusReplacements(long pending) {
    return plus(pending - leastPending, meanBytes());
  }

  private long plus(long timers, long bytesEach) {
    return (long) (lastBytes + (double) bytesEach * Math.max(0, timers));
  }

  private long meanBytes() {
    return lastBytes / Math.max(1, lastPending);
  }
}
