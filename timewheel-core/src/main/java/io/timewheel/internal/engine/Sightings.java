package io.timewheel.internal.engine;

/** Remembers, by their identity hashes, the objects that the latest tasks have held. */
final class Sightings {
  static final long FIRST = -1;

  private static final int SIZE = 2048;

  /** Several timers that are set together for one payload do not make it a service. */
  private static final int LEAST_TASKS_BETWEEN = 8;

  /** Each may push an older one out. */
  private final int[] met = new int[SIZE];

  /** For each of those, the weight that it brought to a task, and that task's number. */
  private final long[] bytes = new long[SIZE];

  private final long[] task = new long[SIZE];

  /** Of those that were met again, where the stream of new objects cannot push them out. */
  private final int[] shared = new int[SIZE];

  /**
   * Returns {@link #FIRST}, or the weight that was wrongly put down to an earlier task for this
   * object. That is given only once.
   */
  synchronized long meet(Object object, long taskNumber) {
    int hash = System.identityHashCode(object);
    int slot = hash & (SIZE - 1);
    if (shared[slot] == hash) {
      return 0;
    }
    long earlierBytes = taskNumber - task[slot] > LEAST_TASKS_BETWEEN ? bytes[slot] : 0;
    bytes[slot] = 0;
    task[slot] = taskNumber;
    if (met[slot] != hash) {
      met[slot] = hash;
      return FIRST;
    }
    // They swap places, so that two shared objects with one slot are both remembered.
    met[slot] = shared[slot];
    shared[slot] = hash;
    return earlierBytes;
  }

  /** Notes the weight of an object that has just been met for the first time, with its parts. */
  synchronized void weighed(Object object, long weight) {
    int hash = System.identityHashCode(object);
    int slot = hash & (SIZE - 1);
    if (met[slot] == hash) {
      bytes[slot] = weight;
    }
  }
}
