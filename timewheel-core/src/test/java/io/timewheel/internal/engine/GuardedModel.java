package io.timewheel.internal.engine;

import static io.timewheel.internal.engine.ModelHeap.MAX;

/** A {@link HeapGuard} on a {@link ModelHeap}, and ways to add timers to it. */
abstract class GuardedModel {
  final ModelHeap heap = new ModelHeap();
  private final Callers callers = new Callers();
  final HeapGuard guard = new HeapGuard(heap, callers, 8);
  long pending;
  long added;
  boolean tasksShowTheirSize;

  /** So many of the next tasks each hold a service that has not been seen yet. */
  long newServices;

  long serviceBytes;

  /** Credit lapses with time: once tasks have taken this much, or during a collection. */
  long lapseBytes = MAX;

  long credit(long bytesEach) {
    long credit = guard.credit(pending, added, true);
    if (guard.wantsSample()) {
      long number = added;
      long ownBytes = tasksShowTheirSize ? bytesEach : 0;
      guard.addSample(
          new TaskScale.Weight(
              newServices-- > 0 ? serviceBytes : ownBytes, 0, false, tasksShowTheirSize),
          () -> added - pending <= number, // The oldest go first.
          pending);
      credit = guard.credit(pending, added, false);
    }
    return credit;
  }

  /** Adds timers until there are so many, or they are refused. Returns whether all were taken. */
  boolean addUpTo(long count, long bytesEach) {
    while (pending < count) {
      long credit = Math.min(Math.min(1024, count - pending), credit(bytesEach));
      if (credit == 0) {
        return false;
      }
      credit = Math.min(credit, lapseBytes / bytesEach);
      for (long collected = heap.afterCollection;
          credit > 0 && heap.afterCollection == collected;
          credit--) {
        heap.allocate(bytesEach, 24);
        pending++;
        added++;
      }
    }
    return true;
  }

  /** Gives so many timers' places to new ones. Returns whether all of those were taken. */
  boolean replace(long count, long bytesBefore, long bytesAfter) {
    for (long i = 0; i < count; i++) {
      heap.nanos += 10_000;
      pending--;
      heap.live -= bytesBefore;
      heap.garbage += bytesBefore;
      if (!addUpTo(pending + 1, bytesAfter)) {
        return false;
      }
    }
    return true;
  }

  void queue(int others) {
    for (int i = 0; i < others; i++) {
      callers.arrive();
    }
  }

  /** Lets so many timers of 100 bytes fire. */
  void fire(long count) {
    pending -= count;
    heap.live -= 100 * count;
    heap.garbage += 100 * count;
  }
}
