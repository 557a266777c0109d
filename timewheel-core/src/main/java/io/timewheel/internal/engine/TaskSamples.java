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

  /** A service looks large too, in the first task that holds it. So it takes several. */
  private static final int LEAST_LARGE = 4;

  /** So many tasks must be seen to hold next to nothing, and twice as many are remembered. */
  private static final int LEAST_TRUST = 128;

  /** How many of those are undone by one that may hold more. */
  private static final int DOUBT = 16;

  /** With more of those in all, they could fill the heap among any number of light ones. */
  private static final int MOST_DOUBTFUL = 256;

  private static final int TIMER_BYTES = 64;

  private final Heap heap;

  private long secondStartNanos;
  private int takenThisSecond;
  private long lastNeededNanos;

  private long large;
  private long largeBytesInAll;
  private long lastLargeBytes;

  /** The smaller of the last two, so that one service does not stand for all. */
  private long largeBytesEach;

  /** Of the large tasks, those whose weight has turned out to be shared with later ones. */
  private long takenBack;

  private long takenBackBytes;

  /** Of the large tasks, those whose data a later one held while they were still pending. */
  private long heldTwice;

  private long mostPending;
  private int trust;
  private long doubtful;

  /** The least that the heap has held since the last large task. */
  private long leastUsedSinceLarge;

  /** The tasks that could not be read whole, and the same for the last of them. */
  private long unread;

  private long leastUsedSinceUnread;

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
      doubtful = MOST_DOUBTFUL;
      return false;
    }
    takenThisSecond++;
    return true;
  }

  /** Whether few timers of this size take an eighth of the heap. */
  boolean isLarge(long bytes) {
    return bytes >= heap.maxBytes() / 8 / HeapGrowth.FEW;
  }

  void add(TaskScale.Weight weight, long pending) {
    boolean settingRecord = pending > mostPending;
    mostPending = Math.max(mostPending, pending);
    // A retry holds the payload of a timer that has fired, and so sets no record.
    if (settingRecord && isLarge(weight.takenBackBytes())) {
      takenBack++;
      takenBackBytes += Math.min(weight.takenBackBytes(), heap.maxBytes());
    }
    if (weight.sharedWithPending() && isLarge(weight.takenBackBytes())) {
      heldTwice++;
    }
    long bytes = weight.bytes();
    if (!weight.whole() || !wouldAllBeLight(bytes, mostPending)) {
      trust = Math.max(0, trust - DOUBT);
      doubtful++;
    } else {
      trust = Math.min(2 * LEAST_TRUST, trust + 1);
    }
    if (!weight.whole()) {
      unread++;
      leastUsedSinceUnread = heap.maxBytes();
    }
    if (isLarge(bytes)) {
      // A weight is an estimate, and no task is larger than the heap.
      long believed = Math.min(bytes, heap.maxBytes());
      large++;
      largeBytesInAll += believed;
      largeBytesEach = Math.min(lastLargeBytes, believed);
      lastLargeBytes = believed;
      leastUsedSinceLarge = heap.maxBytes();
    }
  }

  /** Whether nearly all the latest tasks were seen, whole, to hold next to nothing. */
  boolean areKnownToBeLight(long pending) {
    return trust >= LEAST_TRUST && doubtful < MOST_DOUBTFUL && wouldAllBeLight(0, pending);
  }

  /** Whether so many timers with tasks of this size take less than a sixteenth of the heap. */
  boolean wouldAllBeLight(long bytesEach, long pending) {
    return bytesEach + TIMER_BYTES < heap.maxBytes() / 16 / Math.max(1, pending);
  }

  void observe(long usedBytes) {
    leastUsedSinceLarge = Math.min(leastUsedSinceLarge, usedBytes);
    leastUsedSinceUnread = Math.min(leastUsedSinceUnread, usedBytes);
  }

  /** Forgets the samples once they have not been needed for a while. */
  void age(boolean needed) {
    long nowNanos = heap.nanoTime();
    if (needed) {
      lastNeededNanos = nowNanos;
    } else if (nowNanos - lastNeededNanos > MEMORY_NANOS) {
      large = 0;
      largeBytesInAll = 0;
      takenBack = 0;
      takenBackBytes = 0;
      heldTwice = 0;
      mostPending = 0;
      trust = 0;
      doubtful = 0;
      unread = 0;
    }
  }

  boolean includeLargeOnes() {
    return large > 0;
  }

  /** Whether they have kept coming as the heap grew to this. Services are all seen early on. */
  boolean largeOnesCameUpTo(long liveBytes) {
    return liveBytes - leastUsedSinceLarge <= heap.maxBytes() / 8;
  }

  /** Whether tasks that may hide any amount of data have kept coming as the heap grew to this. */
  boolean unreadOnesCameUpTo(long liveBytes) {
    return unread >= LEAST_LARGE && liveBytes - leastUsedSinceUnread <= heap.maxBytes() / 8;
  }

  /**
   * The size of the latest large tasks. Zero until they have brought a 32nd of a heap, and while
   * they are shared.
   */
  long largeTaskBytes() {
    boolean enough = large >= LEAST_LARGE && largeBytesInAll >= heap.maxBytes() / 32;
    return enough && !areShared() ? largeBytesEach : 0;
  }

  /** Whether a good part of the large tasks have turned out to be shared, as shards do. */
  private boolean areShared() {
    return takenBack > large / 4 && takenBackBytes > largeBytesInAll / 4;
  }

  /** The same for a steady number, which sets no records. Retries can look like this too. */
  boolean mayBeShared() {
    return areShared() || heldTwice > large / 4;
  }
}
