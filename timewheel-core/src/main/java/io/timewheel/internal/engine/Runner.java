package io.timewheel.internal.engine;

import static io.timewheel.internal.wheel.Geometry.NEVER;
import static java.util.Objects.requireNonNull;

import io.timewheel.internal.wheel.Geometry;
import io.timewheel.internal.wheel.Wheel;
import org.jspecify.annotations.Nullable;

/** One thread's part in running entries: it reserves the next due one, and runs it. */
public final class Runner {
  /** What a runner does when a run has ended. */
  public enum Habit {
    /** It looks for more work itself, so it need not wake anybody for a series' next run. */
    LOOKS_AGAIN,
    LEAVES
  }

  private static final long IDLE = -1;

  private final Stripes stripes;
  private final DueCursor cursor;
  private final EngineClock clock;
  private final RunHooks hooks;
  private final Failures failures;
  private final Habit habit;
  private final int number;

  /** Set under the entry's lock, so that a shutdown that comes after finds the entry here. */
  @Nullable Entry entry;

  volatile @Nullable Thread thread;

  /** The last reading of the clock. It only saves readings: an old one finds less that is due. */
  private long nowNanos;

  // Other threads read these two for reports, and may see them a little late.
  private long startedNanos = IDLE;
  private long completed;

  Runner(
      Stripes stripes,
      EngineClock clock,
      RunHooks hooks,
      Failures failures,
      Habit habit,
      int number) {
    this.stripes = stripes;
    this.cursor = new DueCursor(stripes);
    this.clock = clock;
    this.hooks = hooks;
    this.failures = failures;
    this.habit = habit;
    this.number = number;
  }

  /** The last time that this runner read from the clock. */
  public long nowNanos() {
    return nowNanos;
  }

  /** The entry that is reserved or running, if any. */
  public @Nullable Entry entry() {
    return entry;
  }

  /** Reserves the next due entry, unless it has one. Returns false if nothing is due. */
  public boolean reserve() {
    if (entry != null
        || ((cursor.hasMore() || stripes.dueFromNanos() <= nowNanos)
            && cursor.reserveNext(this, nowNanos))) {
      return true;
    }
    nowNanos = clock.nowNanos();
    return cursor.reserveNext(this, nowNanos);
  }

  /** Runs the reserved entry on this thread, between the hooks. */
  public void run() {
    Entry reserved = requireNonNull(entry);
    try {
      if (!(reserved instanceof Runnable hooked)) {
        fire(reserved);
      } else if (before(hooked)) {
        try {
          fire(reserved);
        } finally {
          after(hooked);
        }
      }
    } finally {
      // After a failure before it fired, the entry is kept to be tried again.
      if (!Wheel.isReserved(reserved) || startedNanos != IDLE) {
        entry = null;
      }
      startedNanos = IDLE;
    }
  }

  /** Fires the reserved entry without running it, and tells it why. */
  public void fail(Throwable cause) {
    Entry reserved = requireNonNull(entry);
    if (reserved.fire(clock.nowNanos())) {
      failed(reserved, reserved.deadlineNanos(), cause, failures);
    }
    entry = null;
  }

  /** Reports that a fired entry did not run to its end, and lets the entry act on it. */
  public static void failed(Entry entry, long deadlineNanos, Throwable cause, Failures failures) {
    failures.countFailure(cause);
    failures.report(cause);
    try {
      entry.failedToRun(cause, deadlineNanos);
    } catch (Throwable second) {
      failures.report(second);
    }
  }

  int number() {
    return number;
  }

  long completed() {
    return completed;
  }

  /** When the current run began, or {@link Geometry#NEVER} if there is none. */
  long startedNanos() {
    long started = startedNanos;
    return started == IDLE ? NEVER : started;
  }

  boolean willLookAgainAfter(Entry running) {
    return habit == Habit.LOOKS_AGAIN && entry == running;
  }

  private void fire(Entry reserved) {
    nowNanos = clock.nowNanos();
    startedNanos = nowNanos;
    if (reserved.fire(nowNanos)) {
      long deadlineNanos = Wheel.deadlineOf(reserved);
      try {
        reserved.takeTask().run();
      } catch (Throwable failure) {
        failed(reserved, deadlineNanos, failure, failures);
      }
      completed++;
    }
  }

  private boolean before(Runnable hooked) {
    for (int attempts = 1; ; attempts++) {
      try {
        hooks.before(hooked);
        return true;
      } catch (Throwable failure) {
        if (!Setbacks.isWorthRetrying(failure, attempts)) {
          fail(failure);
          return false;
        }
      }
    }
  }

  private void after(Runnable hooked) {
    for (int attempts = 1; ; attempts++) {
      try {
        hooks.after(hooked);
        return;
      } catch (Throwable failure) {
        if (!Setbacks.isWorthRetrying(failure, attempts)) {
          failures.report(failure);
          return;
        }
      }
    }
  }
}
