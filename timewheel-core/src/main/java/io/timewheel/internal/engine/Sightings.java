package io.timewheel.internal.engine;

import org.jspecify.annotations.Nullable;

/** Remembers, by their identity hashes, the objects that the latest tasks have held. */
final class Sightings {
  /** The timer of a task that is weighed. */
  interface Holder {
    /** How many timers came before it. */
    long number();

    boolean isPending();

    /** Learns that so much of its weight is held by a later task too. */
    void shares(long bytes);
  }

  /**
   * @param bytes the weight that was wrongly put down to an earlier task for an object
   * @param pending whether that task's timer still is
   */
  record Earlier(long bytes, boolean pending) {
    static final Earlier NOTHING = new Earlier(0, false);
  }

  private static final int SIZE = 2048;

  /** Several timers that are set together for one payload do not make it a service. */
  private static final int LEAST_TASKS_BETWEEN = 8;

  /** Each may push an older one out. */
  private final int[] met = new int[SIZE];

  /** For each of those, the weight that it brought to a task, and that task's timer. */
  private final long[] bytes = new long[SIZE];

  private final @Nullable Holder[] holders = new Holder[SIZE];

  /** Of those that were met again, where the stream of new objects cannot push them out. */
  private final int[] shared = new int[SIZE];

  /** Returns null for the first sighting. An earlier task's weight is given only once. */
  synchronized @Nullable Earlier meet(Object object, Holder holder) {
    int hash = System.identityHashCode(object);
    int slot = hash & (SIZE - 1);
    if (shared[slot] == hash) {
      return Earlier.NOTHING;
    }
    Holder earlier = holders[slot];
    long earlierBytes = bytes[slot];
    bytes[slot] = 0;
    holders[slot] = holder;
    if (met[slot] != hash) {
      met[slot] = hash;
      return null;
    }
    // They swap places, so that two shared objects with one slot are both remembered.
    met[slot] = shared[slot];
    shared[slot] = hash;
    if (earlier == null || holder.number() - earlier.number() <= LEAST_TASKS_BETWEEN) {
      return Earlier.NOTHING;
    }
    earlier.shares(earlierBytes);
    return new Earlier(earlierBytes, earlier.isPending());
  }

  /** Whether several tasks have held it. Asking is no sighting. */
  synchronized boolean isShared(Object object) {
    int hash = System.identityHashCode(object);
    return shared[hash & (SIZE - 1)] == hash;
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
