package io.timewheel.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts the threads that schedule at once. Each makes its task before it can be refused, so large
 * tasks need room for all of them. They show themselves by queueing for credit, and while they do,
 * their tasks are in the heap's figures. Only {@link #arrive} is thread-safe.
 */
final class Callers {
  private static final long PAUSE_NANOS = MILLISECONDS.toNanos(5);
  private static final int MOST_PAUSES = 20;

  private final Heap heap;
  private final AtomicLong arrived = new AtomicLong();

  /** Counted by the one that is served, with no call that could overflow the stack first. */
  long served;

  /** The most that have queued behind the one being served, since they were last gathered. */
  private long others;

  /** They are gathered when the heap first holds this much, before they could overfill it. */
  private long gatherAtBytes;

  /** So many more tasks are known to fit beside those that the others have in hand. */
  private long tasksThatFit;

  Callers(Heap heap) {
    this.heap = heap;
  }

  /** Called before queueing. */
  void arrive() {
    arrived.incrementAndGet();
  }

  /** Called while large tasks are filling the heap. */
  void watch(long usedBytes) {
    if (usedBytes >= gatherAtBytes) {
      gatherAtBytes = usedBytes + heap.maxBytes() / 8;
      long known = others;
      gather();
      others = Math.max(others, known);
    }
    others = Math.max(others, queueing());
  }

  /** Holds up the queue until no more join it, and those seen before have had time to. */
  void gather() {
    long before;
    int pauses = 0;
    do {
      before = queueing();
      heap.pause(PAUSE_NANOS);
    } while (++pauses < MOST_PAUSES && (queueing() > before || queueing() < others));
    others = queueing();
  }

  /** Notes what was spare after they had been gathered. */
  void foundSpare(long spareBytes, long taskBytes) {
    tasksThatFit = taskBytes == 0 ? 0 : Math.max(0, spareBytes) / (2 * taskBytes);
  }

  void accepted(long tasks) {
    tasksThatFit = Math.max(0, tasksThatFit - tasks);
  }

  /** For the next tasks of one thread. G1 can take twice an array's size. */
  long ownBytes(long taskBytes) {
    return Math.min(heap.maxBytes() / 8, 2 * 2 * taskBytes);
  }

  /** For what the other threads may have made since the heap was last measured with them queued. */
  long othersBytes(long taskBytes) {
    return tasksThatFit > 0 ? 0 : Math.min(heap.maxBytes() / 2, others * 2 * taskBytes);
  }

  void forget() {
    others = 0;
    gatherAtBytes = 0;
    tasksThatFit = 0;
  }

  private long queueing() {
    return arrived.get() - served;
  }
}
