package io.timewheel.internal.worker;

import static io.timewheel.internal.wheel.Geometry.NEVER;
import static java.util.Objects.requireNonNull;

import io.timewheel.internal.stats.Failures;
import io.timewheel.internal.stripe.DueCursor;
import io.timewheel.internal.stripe.EngineClock;
import io.timewheel.internal.stripe.Entry;
import io.timewheel.internal.stripe.Stripes;
import org.jspecify.annotations.Nullable;

/** One thread's part in running entries: it reserves the next due one, and runs it. */
public final class Runner {
  private final DueCursor cursor;
  private final EngineClock clock;
  private final RunHooks hooks;
  private final Failures failures;
  private final int number;

  /** Set for a worker of a pool, which looks at the deadlines again after each run. */
  boolean rechecksQueue;

  volatile @Nullable Thread thread;

  /** The last reading of the clock. It only saves readings: an old one finds less that is due. */
  private long nowNanos;

  // Other threads read these two for reports, and may see them a little late.
  private long startedNanos = NEVER;
  private long completed;

  Runner(Stripes stripes, EngineClock clock, RunHooks hooks, Failures failures, int number) {
    this.cursor = new DueCursor(stripes);
    this.clock = clock;
    this.hooks = hooks;
    this.failures = failures;
    this.number = number;
  }

  /** What {@link Runners#threadOf} knows it by. */
  public int number() {
    return number;
  }

  /** The last time that this runner read from the clock. */
  public long nowNanos() {
    return nowNanos;
  }

  /** Whether the thread will see the next deadline of this series without being told. */
  public boolean rechecksQueueAfter(Entry series) {
    return rechecksQueue && entry() == series;
  }

  /** The entry that is reserved or running, if any. */
  @Nullable Entry entry() {
    return cursor.reserved();
  }

  /** Reserves the next due entry, unless it has one. Returns false if nothing is due. */
  boolean reserve() {
    if (cursor.reserveNext(nowNanos)) {
      return true;
    }
    nowNanos = clock.nowNanos();
    return cursor.reserveNext(nowNanos);
  }

  /**
   * Runs the reserved entry on this thread, between the hooks. If it throws before the entry has
   * fired, the entry is kept for the next call.
   */
  void run() {
    Entry entry = requireNonNull(entry());
    if (!(entry instanceof Runnable hooked)) {
      fireAndRun(entry);
      return;
    }
    try {
      hooks.beforeExecute(hooked);
    } catch (OutOfMemoryError mayPass) {
      throw mayPass;
    } catch (Throwable failure) {
      fail(failure);
      return;
    }
    try {
      fireAndRun(entry);
    } finally {
      hooks.afterExecute(hooked);
    }
  }

  /** Fires the reserved entry without running it, and tells it why. */
  void fail(Throwable cause) {
    Entry entry = requireNonNull(entry());
    if (entry.fire(clock.nowNanos())) {
      reportFailure(entry, entry.deadlineNanos(), cause, failures);
    }
    cursor.release();
  }

  /** Reports that a fired entry did not run to its end, and lets the entry act on it. */
  static void reportFailure(Entry entry, long deadlineNanos, Throwable cause, Failures failures) {
    failures.countFailure(cause);
    failures.report(cause);
    try {
      entry.onFailedToRun(cause, deadlineNanos);
    } catch (Throwable second) {
      failures.report(second);
    }
  }

  long completed() {
    return completed;
  }

  /** When the current run began, or "never" if there is none. */
  long startedNanos() {
    return startedNanos;
  }

  private void fireAndRun(Entry entry) {
    nowNanos = clock.nowNanos();
    if (!entry.fire(nowNanos)) {
      cursor.release();
      return;
    }
    startedNanos = nowNanos;
    long deadlineNanos = entry.deadlineNanosUnlocked();
    try {
      entry.takeTask().run();
    } catch (Throwable failure) {
      reportFailure(entry, deadlineNanos, failure, failures);
    } finally {
      completed++;
      startedNanos = NEVER;
      cursor.release();
    }
  }
}
