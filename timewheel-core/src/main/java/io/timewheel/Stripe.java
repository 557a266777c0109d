package io.timewheel;

import static io.timewheel.Geometry.NEVER;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One wheel and its lock. Producers are spread over several, so they share no lock and no counter.
 *
 * <p>The lock guards the wheel, the counters and every {@link Entry} of the stripe. The two
 * promised ticks are written under it and read without it. They are never later than the work they
 * stand for: a producer that files something earlier lowers them and then wakes the driver. Only
 * the driver raises them, so a cancel wakes nobody.
 */
final class Stripe extends SpinLock {
  /** What became of a new entry. */
  enum Admission {
    ACCEPTED,
    OVER_LIMIT,
    SHUT_DOWN
  }

  /** Chunks moved in one hold of the lock. */
  private static final int SLICE = 4;

  final Engine engine;
  final Wheel wheel;
  final Counters counters = new Counters();
  final LatenessRecorder lateness = new LatenessRecorder();

  /** When the driver must advance this wheel. */
  volatile long dueTick = NEVER;

  /** When the driver should start to cascade ahead of time. */
  volatile long drainTick = NEVER;

  /** How many more entries may enter before the limit and the run state are checked again. */
  private long credit;

  Stripe(Engine engine, Wheel wheel) {
    this.engine = engine;
    this.wheel = wheel;
  }

  /**
   * Takes in a new entry.
   *
   * @param due whether it skips the wheel; the caller then submits it to the dispatcher
   * @param limited false for the next run of a series, which the limit never refuses
   */
  Admission add(Entry entry, boolean due, boolean limited) {
    long wake;
    lock();
    try {
      if (credit == 0) {
        if (engine.isShutdown()) {
          return Admission.SHUT_DOWN;
        }
        credit = limited ? engine.limit.grant() : 1;
        if (credit == 0) {
          return Admission.OVER_LIMIT;
        }
      }
      credit--;
      wake = armLocked(entry, due);
    } finally {
      unlock();
    }
    wakeBy(wake);
    return Admission.ACCEPTED;
  }

  /** Gives a pending entry another deadline. {@code due} is as for {@link #add}. */
  boolean move(Entry entry, long deadline, boolean due) {
    long wake;
    lock();
    try {
      if (!due && Wheel.postpone(entry, deadline)) {
        return true;
      }
      if (!entry.isHeld() || engine.frozen) {
        return false;
      }
      wheel.remove(entry);
      entry.deadline = deadline;
      wake = place(entry, due);
    } finally {
      unlock();
    }
    wakeBy(wake);
    return true;
  }

  boolean cancel(Entry entry) {
    lock();
    try {
      if (!cancelLocked(entry)) {
        return false;
      }
      entry.task = null;
    } finally {
      unlock();
    }
    engine.terminateIfDone();
    return true;
  }

  /** Fires a due entry, unless it was cancelled or moved since it came due at this deadline. */
  @Nullable Runnable claim(Entry entry, long deadline, long now) {
    lock();
    try {
      if (!entry.isDue() || entry.deadline != deadline) {
        return null;
      }
      lateness.record(now - deadline, now);
      counters.fired();
      wheel.removeInTurn(entry);
      return entry.take();
    } finally {
      unlock();
    }
  }

  /** Files a due entry again. */
  void putBack(Entry entry, long deadline) {
    lock();
    try {
      if (entry.isDue() && entry.deadline == deadline) {
        wheel.remove(entry);
        place(entry, false);
      }
    } finally {
      unlock();
    }
  }

  long deadlineOf(Entry entry) {
    lock();
    try {
      return entry.deadline;
    } finally {
      unlock();
    }
  }

  boolean isEmpty() {
    lock();
    try {
      return counters.armedCount() == counters.firedCount() + counters.cancelledCount();
    } finally {
      unlock();
    }
  }

  /** Returns the tick to pass to {@link #wakeBy} after unlocking. */
  long armLocked(Entry entry, boolean due) {
    long wake = place(entry, due);
    counters.armed();
    return wake;
  }

  boolean cancelLocked(Entry entry) {
    if (!entry.isHeld()) {
      return false;
    }
    counters.cancelled();
    wheel.remove(entry);
    return true;
  }

  void fireLocked(Entry entry) {
    counters.fired();
    wheel.remove(entry);
  }

  void wakeBy(long tick) {
    if (tick != NEVER) {
      engine.driver.wakeBy(tick);
    }
  }

  /** Advances the wheel to {@code tick}, a slice at a time, and adds what expires to the batch. */
  void expire(long tick, Batch batch) {
    while (expireSlice(tick, batch)) {
      giveWay();
    }
  }

  /** Returns whether there is more to do. */
  boolean expireSlice(long tick, Batch batch) {
    lock();
    try {
      for (int i = 0; i < SLICE; i++) {
        if (!wheel.step(tick, batch)) {
          dueTick = wheel.nextTick();
          drainTick = wheel.nextDrainTick();
          return false;
        }
      }
      return true;
    } finally {
      unlock();
    }
  }

  /** Cascades one slice ahead of time. */
  void drainAhead(long tick) {
    lock();
    try {
      int moved = 0;
      while (moved < SLICE && wheel.drainAhead(tick)) {
        moved++;
      }
      dueTick = wheel.nextTick();
      drainTick = wheel.nextDrainTick();
    } finally {
      unlock();
    }
    giveWay();
  }

  /** Makes the next {@link #add} look at the run state. */
  void revokeCredit() {
    lock();
    credit = 0;
    unlock();
  }

  /**
   * Takes out the entries that match.
   *
   * @param evicted told of each one, outside the lock, with what would have run it
   */
  void evict(Predicate<Entry> filter, BiConsumer<Entry, Runnable> evicted) {
    List<Entry> entries = new ArrayList<>();
    List<Runnable> tasks = new ArrayList<>();
    Consumer<Node> select =
        node -> {
          if (filter.test((Entry) node)) {
            entries.add((Entry) node);
          }
        };
    lock();
    try {
      wheel.due.peek(Integer.MAX_VALUE, select);
      wheel.forEachOccupied(bucket -> bucket.peek(Integer.MAX_VALUE, select));
      for (Entry entry : entries) {
        tasks.add(entry.take());
        cancelLocked(entry);
      }
    } finally {
      unlock();
    }
    for (int i = 0; i < entries.size(); i++) {
      evicted.accept(entries.get(i), tasks.get(i));
    }
  }

  /** Runs a short read of the stripe's state under its lock. */
  void inspect(Runnable read) {
    lock();
    try {
      read.run();
    } finally {
      unlock();
    }
  }

  private long place(Entry entry, boolean due) {
    if (due) {
      wheel.due.append(entry);
      return NEVER;
    }
    Bucket bucket = wheel.add(entry);
    // A past deadline lands in the current slot, but keeps its turn among the other stripes.
    long tick = bucket.start > wheel.now() ? bucket.start : wheel.tickOf(entry.deadline);
    long wake = NEVER;
    if (tick < dueTick) {
      dueTick = tick;
      wake = tick;
    }
    if ((bucket.size & (bucket.size - 1)) == 0) {
      long drain = wheel.drainTick(bucket);
      if (drain < drainTick) {
        drainTick = drain;
        wake = Math.min(wake, drain);
      }
    }
    return wake;
  }
}
