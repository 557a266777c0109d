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
  private long returns;

  /** What was in use when it last did, and how many timers there were. */
  private long bytesAtReturn;

  private long pendingAtReturn;

  /** The fewest timers since then. Any above that number may be new. */
  private long leastPending;

  private long trustedUntilNanos;

  /** At the last look. A fall shows that there has been a collection. */
  private long lastUsedBytes;

  void observe(long pending, long usedBytes, long toleranceBytes, long nowNanos) {
    leastPending = Math.min(leastPending, pending);
    boolean collected = usedBytes < lastUsedBytes;
    lastUsedBytes = usedBytes;
    boolean outdated =
        levelBytes == 0
            || nowNanos - trustedUntilNanos > SECOND
            || plusNewTimers(pending, meanBytes()) - bytesAtReturn > 2 * toleranceBytes;
    if (collected && (outdated || usedBytes - levelBytes < toleranceBytes)) {
      add(pending, usedBytes, toleranceBytes, nowNanos + SECOND);
    }
  }

  /** Takes in what a collection has left, which is to be relied on until the given time. */
  void add(long pending, long leftBytes, long toleranceBytes, long untilNanos) {
    boolean returned = levelBytes > 0 && Math.abs(leftBytes - levelBytes) < toleranceBytes;
    returns = returned ? returns + 1 : 0;
    levelBytes = returned ? Math.min(levelBytes, leftBytes) : leftBytes;
    if (!returned || untilNanos - trustedUntilNanos > 0) {
      trustedUntilNanos = untilNanos;
    }
    bytesAtReturn = leftBytes;
    lastUsedBytes = leftBytes;
    pendingAtReturn = pending;
    leastPending = pending;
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

  /** The live bytes, if the timers that went held nothing and each new one holds so many. */
  long plusNewTimers(long pending, long bytesEach) {
    return (long) (bytesAtReturn + (double) bytesEach * Math.max(0, pending - leastPending));
  }

  /** The heap at that level, for each timer. */
  long meanBytes() {
    return bytesAtReturn / Math.max(1, pendingAtReturn);
  }
}
