package io.timewheel.internal.dispatch;

import static io.timewheel.internal.wheel.Geometry.NEVER;
import static io.timewheel.internal.wheel.Geometry.saturatedAdd;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.timewheel.internal.engine.Driver;
import io.timewheel.internal.engine.Stripes;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which of a pool's workers are idle, and which of them will wake for the next deadline. The
 * workers wait for deadlines themselves, so a run costs one wake-up.
 *
 * <p>The rule: while the pool has a worker to spare, one of them is awake by the time that the
 * first entry is due, or within {@link #SOON_NANOS} of another going off to run a task. {@link
 * #knownFromNanos} says what the idle workers know of, and whoever adds earlier work, or goes off
 * to run a task and leaves earlier work behind, summons one. The first worker to fall idle sleeps
 * until the next deadline and the second until the one after, so that usually nobody has to be
 * summoned when the first goes off.
 *
 * <p>No wake-up is lost. A producer lowers its stripe's bound and then reads {@code
 * knownFromNanos}; a worker writes that and then reads the bounds. One of them must see the other's
 * write.
 */
final class Roster {
  /**
   * In {@link #knownFromNanos}: a worker has been woken or asked for, and will look at everything.
   */
  private static final long ON_ITS_WAY = -1;

  /** In {@link #knownFromNanos}: each worker looks at everything when its task has ended. */
  private static final long ALL_BUSY = -2;

  /** A worker that is to wake this soon anyway is not woken sooner to help with a batch. */
  private static final long SOON_NANOS = 1_500_000;

  /** One worker's place on the roster. */
  static final class Seat {
    volatile @Nullable Thread thread;
    volatile boolean signalled;

    // The roster's lock guards these.
    private long wakeNanos;
    private long knownFromNanos;
  }

  private final Stripes stripes;
  private final Driver driver;
  private volatile long knownFromNanos = NEVER;

  /** When the first of the idle workers wakes by itself. */
  private volatile long firstWakeNanos = NEVER;

  /** Whether there are more workers than there should be, or the pool has stopped. */
  private volatile boolean crowded;

  @GuardedBy("this")
  private final ArrayList<Seat> all = new ArrayList<>();

  /** Has room for all, so that falling idle never allocates. */
  @GuardedBy("this")
  private final ArrayList<Seat> idle = new ArrayList<>();

  /** Has been woken, and has yet to look for work. */
  @GuardedBy("this")
  private @Nullable Seat summoned;

  /** Is being started, and has yet to look for work. */
  @GuardedBy("this")
  private @Nullable Seat starting;

  @GuardedBy("this")
  private boolean wantsWorker;

  /** Set for a while after a worker could not be started. */
  @GuardedBy("this")
  private boolean frozen;

  @GuardedBy("this")
  private int maxWorkers;

  @GuardedBy("this")
  private boolean stopped;

  Roster(Stripes stripes, Driver driver, int maxWorkers) {
    this.stripes = stripes;
    this.driver = driver;
    this.maxWorkers = maxWorkers;
  }

  /** Makes sure that somebody is awake for an entry in the wheel. */
  void filed(long deadlineNanos) {
    long known = knownFromNanos;
    if (deadlineNanos < known) {
      summon(deadlineNanos);
    } else if (known == ALL_BUSY) {
      driver.wakeBy(saturatedAdd(deadlineNanos, BacklogWatch.GRACE_NANOS));
    }
  }

  /** Makes sure that somebody comes for a due entry now. */
  void due(long nowNanos) {
    long known = knownFromNanos;
    if (known == ALL_BUSY) {
      driver.wakeBy(nowNanos + BacklogWatch.GRACE_NANOS);
    } else if (known != ON_ITS_WAY) {
      summon(ON_ITS_WAY);
    }
  }

  /**
   * Sees to the work that a worker leaves behind when it goes off to run a task. Under a steady
   * load another worker is about to wake for the next tick. It finds what is left then, which is
   * nothing if the tasks were quick.
   */
  void goOff(long nowNanos) {
    if (firstWakeNanos - nowNanos > SOON_NANOS) {
      handOver(nowNanos);
    }
  }

  /** Makes sure that somebody is awake for all the work there is. */
  void handOver(long nowNanos) {
    long known = knownFromNanos;
    if (known == ON_ITS_WAY
        || (known == ALL_BUSY
            && driver.asleepUntilNanos() <= nowNanos + BacklogWatch.GRACE_NANOS)) {
      return;
    }
    long filedNanos = stripes.filedFromNanos();
    long dueNanos = stripes.dueFromNanos();
    if (dueNanos <= nowNanos) {
      due(nowNanos);
    } else if (knownFromNanos == ALL_BUSY) {
      filed(Math.max(nowNanos, Math.min(filedNanos, dueNanos)));
    } else {
      filed(Math.min(filedNanos, dueNanos));
    }
  }

  /** Takes a worker that has found a task off the idle list. {@link #goOff} must follow. */
  synchronized void leaveIdle(Seat seat) {
    unlist(seat);
    publish();
  }

  /**
   * Lists a worker as idle.
   *
   * @return when it is to wake; or a negative number if it is to end, and is off the roster
   */
  synchronized long fallIdle(Seat seat) {
    unlist(seat);
    if (stopped || all.size() > maxWorkers) {
      remove(seat);
      return -1;
    }
    seat.signalled = false;
    knownFromNanos = NEVER;
    firstWakeNanos = NEVER;
    long wakeNanos = stripes.nextWakeNanos();
    long othersWakeNanos = NEVER;
    int othersTimed = 0;
    for (int i = 0; i < idle.size(); i++) {
      othersWakeNanos = Math.min(othersWakeNanos, idle.get(i).wakeNanos);
      othersTimed += idle.get(i).wakeNanos == NEVER ? 0 : 1;
    }
    if (wakeNanos < othersWakeNanos) {
      seat.knownFromNanos = stripes.knownFromNanos(wakeNanos);
    } else {
      wakeNanos = othersTimed == 1 ? stripes.wakeAfter(othersWakeNanos) : NEVER;
      seat.knownFromNanos = wakeNanos;
    }
    seat.wakeNanos = wakeNanos;
    idle.add(seat);
    publish();
    return wakeNanos;
  }

  boolean isCrowded() {
    return crowded;
  }

  boolean isAllBusy() {
    return knownFromNanos == ALL_BUSY;
  }

  /** When the pool's last spare worker wakes, or "never" if there is not just that one. */
  synchronized long loneIdleWakeNanos() {
    return idle.size() == 1 && !hasRoom() ? idle.get(0).wakeNanos : NEVER;
  }

  synchronized boolean wantsWorker() {
    return wantsWorker;
  }

  /** Adds the seat of a worker that the caller is about to start. */
  synchronized Seat enlist() {
    Seat seat = new Seat();
    idle.ensureCapacity(all.size() + 1);
    all.add(seat);
    starting = seat;
    wantsWorker = false;
    publish();
    return seat;
  }

  /** Takes back the seat of a worker that could not be started, and asks for none until thawed. */
  synchronized void freeze(@Nullable Seat seat) {
    frozen = true;
    wantsWorker = false;
    remove(seat);
  }

  synchronized void thaw() {
    frozen = false;
    publish();
  }

  synchronized void resize(int size) {
    maxWorkers = size;
    publish();
    if (crowded) {
      signalIdle();
    }
  }

  /** A worker leaves the idle list before it fires the entry that it has reserved. */
  synchronized boolean stopIfIdle() {
    if (!stopped && idle.size() == all.size() && stripes.isEmpty()) {
      stopped = true;
      publish();
      signalIdle();
    }
    return stopped;
  }

  synchronized int size() {
    return all.size();
  }

  synchronized List<Thread> threads() {
    return all.stream().flatMap(seat -> Stream.ofNullable(seat.thread)).toList();
  }

  /** Wakes first and takes note after, so that a stack overflow cannot leave only the note. */
  private synchronized void summon(long deadlineNanos) {
    if (summoned != null || deadlineNanos >= knownFromNanos) {
      return;
    }
    if (!idle.isEmpty()) {
      Seat seat = idle.get(idle.size() - 1);
      seat.signalled = true;
      LockSupport.unpark(seat.thread);
      summoned = seat;
    } else if (hasRoom() && starting == null) {
      driver.wakeBy(0);
      wantsWorker = true;
    }
    publish();
  }

  @GuardedBy("this")
  private void publish() {
    crowded = stopped || all.size() > maxWorkers;
    long known = NEVER;
    long firstWake = NEVER;
    for (int i = 0; i < idle.size(); i++) {
      firstWake = Math.min(firstWake, idle.get(i).wakeNanos);
      known = Math.min(known, idle.get(i).knownFromNanos);
    }
    firstWakeNanos = firstWake;
    if (summoned != null || (idle.isEmpty() && (wantsWorker || starting != null))) {
      known = ON_ITS_WAY;
    } else if (idle.isEmpty() && !hasRoom()) {
      known = ALL_BUSY;
    }
    knownFromNanos = known;
  }

  @GuardedBy("this")
  private boolean hasRoom() {
    return all.size() < maxWorkers && !frozen && !stopped;
  }

  @GuardedBy("this")
  private void unlist(Seat seat) {
    idle.remove(seat);
    if (summoned == seat) {
      summoned = null;
    }
    if (starting == seat) {
      starting = null;
    }
  }

  @GuardedBy("this")
  private void remove(@Nullable Seat seat) {
    if (seat != null) {
      unlist(seat);
      all.remove(seat);
    }
    publish();
  }

  @GuardedBy("this")
  private void signalIdle() {
    for (int i = 0; i < idle.size(); i++) {
      idle.get(i).signalled = true;
      LockSupport.unpark(idle.get(i).thread);
    }
  }
}
