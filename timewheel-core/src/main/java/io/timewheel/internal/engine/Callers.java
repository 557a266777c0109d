package io.timewheel.internal.engine;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts the threads that schedule at once, by their queue for credit. Each makes its task before
 * it can be refused, so a flood of large tasks must be looked at while there is still room for all
 * of theirs. The queue is never held up to count it: more would come, each with a task. Only {@link
 * #arrive} is thread-safe.
 */
final class Callers {
  private final AtomicLong arrived = new AtomicLong();

  /** Counted by the one that is served, with no call that could overflow the stack first. */
  long served;

  /** The most that have lately queued behind the one being served. */
  private long others;

  /** So many more large tasks are known to fit beside theirs. Negative if that is not known. */
  private long tasksThatFit = -1;

  /** The most timers since then. A task that only replaces another takes no more room. */
  private long mostPending;

  /** The identity hash of the thread that brought the last large task, or zero. */
  private int lastThread;

  private boolean several;

  /** Of the latest tasks that were weighed, large or not. */
  private long meanTaskBytes;

  /** Called before queueing. */
  void arrive() {
    arrived.incrementAndGet();
  }

  /** Called by the thread that brings it. */
  void addLargeTask(long pending) {
    int thread = System.identityHashCode(Thread.currentThread());
    several |= lastThread != 0 && lastThread != thread;
    lastThread = thread;
    others = Math.max(others, queueing());
    if (pending > mostPending) {
      mostPending = pending;
      tasksThatFit = Math.max(-1, tasksThatFit - 1);
    }
  }

  void addWeight(long bytes) {
    meanTaskBytes += (bytes - meanTaskBytes) / 8;
  }

  /** What the tasks in the queue are likely to hold, at no more than so much each. */
  long queuedBytes(long mostEach) {
    return queueing() * Math.min(meanTaskBytes, mostEach);
  }

  /** If so, more may be busy making tasks than ever show in the queue. */
  boolean areSeveral() {
    return several;
  }

  long queueing() {
    return arrived.get() - served;
  }

  /**
   * Notes what a full collection has left spare.
   *
   * @param counted those that were queueing before it, whose tasks were therefore in the heap
   */
  void foundSpare(long spareBytes, long taskBytes, long counted, long pending) {
    long absent = Math.max(0, others - counted);
    tasksThatFit = Math.max(0, spareBytes / roomFor(taskBytes) - absent);
    others = Math.max(queueing(), others / 2);
    mostPending = pending;
  }

  /** What the other threads may have made since the last such collection. */
  long othersBytes(long taskBytes) {
    return tasksThatFit >= 0 ? 0 : others * roomFor(taskBytes);
  }

  /** G1 can take twice an array's size. */
  static long roomFor(long taskBytes) {
    return 2 * taskBytes;
  }

  void forget() {
    others = 0;
    tasksThatFit = -1;
    mostPending = 0;
    lastThread = 0;
    several = false;
  }
}
