package io.timewheel.internal.worker;

import static io.timewheel.internal.wheel.Geometry.NEVER;
import static io.timewheel.internal.wheel.Geometry.saturatedAdd;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.timewheel.internal.stripe.Stripes;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which of a pool's workers are idle, and when each of them wakes. The workers wait for deadlines
 * themselves, so a run costs one wake-up.
 *
 * <p>The rule: while the pool has a worker to spare, one of them is awake in time for the first
 * entry, or within {@link #SOON_NANOS} of another starting a task. Whoever adds work before {@link
 * #signalBeforeNanos}, or starts a task and leaves such work behind, wakes one. The first idle
 * worker sleeps until the next deadline and the second until the one after, so that usually nobody
 * has to be woken when the first starts its task.
 *
 * <p>No wake-up is lost. A producer lowers its stripe's bound and then reads {@code
 * signalBeforeNanos}; a worker writes that and then reads the bounds. One of them must see the
 * other's write.
 */
final class WorkerRoster {
  /**
   * In {@link #signalBeforeNanos}: a worker has been woken or asked for, and will see everything.
   */
  private static final long WORKER_COMING = -1;

  /** In {@link #signalBeforeNanos}: each worker looks at everything when its task has ended. */
  private static final long ALL_BUSY = -2;

  /** A worker that is to wake this soon anyway is not woken sooner to help with a batch. */
  private static final long SOON_NANOS = 1_500_000;

  /** What the roster knows of one worker. */
  static final class Member {
    volatile @Nullable Thread thread;
    volatile boolean signalled;

    // The roster's lock guards these.
    private long wakeNanos;
    private long signalBeforeNanos;
  }

  private final Stripes stripes;
  private final WakeTimes wakeTimes;
  private final Driver driver;

  /** The idle workers would be late for a deadline before this. */
  private volatile long signalBeforeNanos = NEVER;

  /** When the first of the idle workers wakes by itself. */
  private volatile long firstWakeNanos = NEVER;

  /** Whether there are more workers than there should be, or the pool has stopped. */
  private volatile boolean surplus;

  @GuardedBy("this")
  private final ArrayList<Member> all = new ArrayList<>();

  @GuardedBy("this")
  private final ArrayList<Member> idle = new ArrayList<>();

  /** Has been woken, and has yet to look for work. */
  @GuardedBy("this")
  private @Nullable Member waking;

  /** Is being started, and has yet to look for work. */
  @GuardedBy("this")
  private @Nullable Member starting;

  @GuardedBy("this")
  private boolean wantsWorker;

  /** Set for a while after a worker could not be started. */
  @GuardedBy("this")
  private boolean startsSuspended;

  @GuardedBy("this")
  private int maxWorkers;

  @GuardedBy("this")
  private boolean stopped;

  WorkerRoster(Stripes stripes, WakeTimes wakeTimes, Driver driver, int maxWorkers) {
    this.stripes = stripes;
    this.wakeTimes = wakeTimes;
    this.driver = driver;
    this.maxWorkers = maxWorkers;
  }

  /** Makes sure that some thread is awake for this deadline. */
  void wakeBy(long deadlineNanos) {
    long threshold = signalBeforeNanos;
    if (deadlineNanos < threshold) {
      wakeOne(deadlineNanos);
    } else if (threshold == ALL_BUSY) {
      driver.wakeBy(saturatedAdd(deadlineNanos, BacklogWatch.GRACE_NANOS));
    }
  }

  /** Makes sure that a spare worker comes now. */
  void wakeNow(long nowNanos) {
    long threshold = signalBeforeNanos;
    if (threshold == ALL_BUSY) {
      driver.wakeBy(nowNanos + BacklogWatch.GRACE_NANOS);
    } else if (threshold != WORKER_COMING) {
      wakeOne(WORKER_COMING);
    }
  }

  /**
   * Sees to the work that a worker leaves behind when it starts a task. Under a steady load another
   * worker is about to wake anyway. It finds what is left then, which is nothing if the tasks were
   * quick.
   */
  void beforeTask(long nowNanos) {
    if (firstWakeNanos - nowNanos > SOON_NANOS) {
      wakeForPendingWork(nowNanos);
    }
  }

  /** Makes sure that some thread is awake for all the work there is. */
  void wakeForPendingWork(long nowNanos) {
    long threshold = signalBeforeNanos;
    if (threshold == WORKER_COMING
        || (threshold == ALL_BUSY
            && driver.asleepUntilNanos() <= nowNanos + BacklogWatch.GRACE_NANOS)) {
      return;
    }
    long earliestNanos = stripes.earliestNanos();
    if (earliestNanos <= nowNanos) {
      wakeNow(nowNanos);
    } else {
      wakeBy(earliestNanos);
    }
  }

  /** Takes a worker that has found a task off the idle list. {@link #beforeTask} must follow. */
  synchronized void markBusy(Member worker) {
    unlist(worker);
    publish();
  }

  /**
   * Lists a worker as idle.
   *
   * @return when it is to wake; or a negative number if it is to end, and is off the roster
   */
  synchronized long markIdle(Member worker, long nowNanos) {
    unlist(worker);
    if (stopped || all.size() > maxWorkers) {
      remove(worker);
      return -1;
    }
    worker.signalled = false;
    signalBeforeNanos = NEVER;
    firstWakeNanos = NEVER;
    long wakeNanos = wakeTimes.plan(nowNanos);
    long othersWakeNanos = NEVER;
    int othersTimed = 0;
    for (int i = 0; i < idle.size(); i++) {
      othersWakeNanos = Math.min(othersWakeNanos, idle.get(i).wakeNanos);
      othersTimed += idle.get(i).wakeNanos == NEVER ? 0 : 1;
    }
    if (wakeNanos < othersWakeNanos) {
      worker.signalBeforeNanos = wakeTimes.signalBefore(wakeNanos);
    } else {
      wakeNanos = othersTimed == 1 ? wakeTimes.after(othersWakeNanos) : NEVER;
      worker.signalBeforeNanos = wakeNanos;
    }
    worker.wakeNanos = wakeNanos;
    idle.add(worker);
    publish();
    return wakeNanos;
  }

  boolean hasSurplus() {
    return surplus;
  }

  boolean isAllBusy() {
    return signalBeforeNanos == ALL_BUSY;
  }

  /** When the pool's last spare worker wakes, or "never" if there is not just that one. */
  synchronized long lastSpareWakeNanos() {
    return idle.size() == 1 && !hasRoom() ? idle.get(0).wakeNanos : NEVER;
  }

  synchronized boolean wantsWorker() {
    return wantsWorker;
  }

  /** Adds a worker that the caller is about to start. */
  synchronized Member add() {
    Member worker = new Member();
    idle.ensureCapacity(all.size() + 1);
    all.add(worker);
    starting = worker;
    wantsWorker = false;
    publish();
    return worker;
  }

  /**
   * Takes back a worker that could not be started, and asks for none until {@link #resumeStarts}.
   */
  synchronized void suspendStarts(@Nullable Member failed) {
    startsSuspended = true;
    wantsWorker = false;
    remove(failed);
  }

  synchronized void resumeStarts() {
    startsSuspended = false;
    publish();
  }

  synchronized void resize(int size) {
    maxWorkers = size;
    publish();
    if (surplus) {
      idle.forEach(WorkerRoster::signal);
    }
  }

  /** A worker is marked busy before it fires the entry that it has reserved, so none is missed. */
  synchronized boolean stopIfIdle() {
    if (!stopped && idle.size() == all.size() && stripes.isEmpty()) {
      stopped = true;
      publish();
      idle.forEach(WorkerRoster::signal);
    }
    return stopped;
  }

  synchronized int size() {
    return all.size();
  }

  synchronized List<Thread> threads() {
    return all.stream().flatMap(worker -> Stream.ofNullable(worker.thread)).toList();
  }

  private synchronized void wakeOne(long deadlineNanos) {
    if (waking != null || deadlineNanos >= signalBeforeNanos) {
      return;
    }
    if (!idle.isEmpty()) {
      waking = idle.get(idle.size() - 1);
      signal(waking);
    } else if (hasRoom() && starting == null) {
      wantsWorker = true;
      driver.wakeBy(0);
    }
    publish();
  }

  /** Updates the fields that are read without the lock. */
  @GuardedBy("this")
  private void publish() {
    surplus = stopped || all.size() > maxWorkers;
    long threshold = NEVER;
    long firstWake = NEVER;
    for (int i = 0; i < idle.size(); i++) {
      firstWake = Math.min(firstWake, idle.get(i).wakeNanos);
      threshold = Math.min(threshold, idle.get(i).signalBeforeNanos);
    }
    firstWakeNanos = firstWake;
    if (waking != null || (idle.isEmpty() && (wantsWorker || starting != null))) {
      threshold = WORKER_COMING;
    } else if (idle.isEmpty() && !hasRoom()) {
      threshold = ALL_BUSY;
    }
    signalBeforeNanos = threshold;
  }

  @GuardedBy("this")
  private boolean hasRoom() {
    return all.size() < maxWorkers && !startsSuspended && !stopped;
  }

  @GuardedBy("this")
  private void unlist(Member worker) {
    idle.remove(worker);
    if (waking == worker) {
      waking = null;
    }
    if (starting == worker) {
      starting = null;
    }
  }

  @GuardedBy("this")
  private void remove(@Nullable Member worker) {
    if (worker != null) {
      unlist(worker);
      all.remove(worker);
    }
    publish();
  }

  private static void signal(Member worker) {
    worker.signalled = true;
    LockSupport.unpark(worker.thread);
  }
}
