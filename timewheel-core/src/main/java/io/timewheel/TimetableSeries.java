package io.timewheel;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Clock;
import java.time.Instant;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A series at wall-clock times. Each run has its own future, and this one follows the latest. */
final class TimetableSeries implements ScheduledFuture<@Nullable Object> {
  private final WheelScheduledExecutor executor;
  private final Timetable timetable;
  private final Clock clock;
  private final boolean followsClock;

  /** Held while the next run is set up, so that a cancel cannot slip between two runs. */
  private final ReentrantLock lock = new ReentrantLock();

  private volatile @Nullable Run current;

  TimetableSeries(
      WheelScheduledExecutor executor, Timetable timetable, Clock clock, boolean followsClock) {
    this.executor = executor;
    this.timetable = timetable;
    this.clock = clock;
    this.followsClock = followsClock;
  }

  /** Returns false if the timetable is empty. */
  boolean start(Runnable task) {
    Instant first = timetable.first();
    if (first == null) {
      return false;
    }
    lock.lock();
    try {
      arm(task, first, true, true);
    } finally {
      lock.unlock();
    }
    return true;
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    lock.lock();
    try {
      return current().cancel(mayInterruptIfRunning);
    } finally {
      lock.unlock();
    }
  }

  @Override
  public boolean isCancelled() {
    return current().isCancelled();
  }

  @Override
  public boolean isDone() {
    Run run = current();
    return run.isDone() && run == current;
  }

  @Override
  public @Nullable Object get() throws InterruptedException, ExecutionException {
    return current().get();
  }

  @Override
  public @Nullable Object get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    return current().get(timeout, unit);
  }

  @Override
  public long getDelay(TimeUnit unit) {
    return current().getDelay(unit);
  }

  @Override
  public int compareTo(Delayed other) {
    return other == this ? 0 : Long.compare(getDelay(NANOSECONDS), other.getDelay(NANOSECONDS));
  }

  private Run current() {
    return requireNonNull(current);
  }

  private void arm(Runnable task, Instant time, boolean limited, boolean maySkipWheel) {
    long delay = WheelScheduledExecutor.nanosBetween(clock.instant(), time);
    Run run =
        new Run(
            task, time, executor.engine.deadlineAfter(maySkipWheel ? delay : Math.max(1, delay)));
    Run previous = current;
    current = run;
    try {
      run.arm(maySkipWheel && delay <= 0, limited);
    } catch (Throwable failure) {
      current = previous;
      run.cancel(false); // Someone may already be waiting for it.
      throw failure;
    }
    if (followsClock) {
      executor.state.wallClocks.watch(run, delay);
    }
  }

  /** One run of the series. */
  final class Run extends TaskFuture<@Nullable Object> {
    final Instant time;
    private @Nullable Instant started;

    Run(Runnable task, Instant time, long deadline) {
      super(TimetableSeries.this.executor, task, false, deadline);
      this.time = time;
    }

    Clock clock() {
      return clock;
    }

    /** Waits out the difference if the wall clock was set back. */
    @Override
    public void run() {
      long early = followsClock ? WheelScheduledExecutor.nanosBetween(clock.instant(), time) : 0;
      if (early <= 0) {
        super.run();
      } else if (rearm(false, stripe.deadlineOf(this), stripe.engine.deadlineAfter(early), false)) {
        executor.state.wallClocks.watch(this, early);
      } else {
        cancel(false);
      }
    }

    @Override
    boolean mayRearm() {
      return !stripe.engine.isShutdown();
    }

    @Override
    @Nullable Object call(Object body) throws Exception {
      started = clock.instant();
      return super.call(body);
    }

    @Override
    void finish(@Nullable Object result, @Nullable Throwable failure) {
      super.finish(result, failure != null ? failure : armNext(true));
    }

    @Override
    void refused(Throwable cause, long firedDeadline) {
      if (!isDone()) {
        armNext(false);
        super.refused(cause, firedDeadline);
      }
    }

    @Override
    void onDone() {
      executor.state.wallClocks.forget(this);
    }

    /** Returns what ended the series, if something did. */
    private @Nullable Throwable armNext(boolean ran) {
      lock.lock();
      try {
        if (task instanceof Runnable body && !isCancelled()) {
          Instant now = clock.instant();
          Instant next = timetable.next(time, started != null ? started : now, now);
          if (next != null && !isCancelled()) {
            TimetableSeries.this.arm(body, next, false, ran);
          }
        }
        return null;
      } catch (Throwable failure) {
        if (failure instanceof RejectedExecutionException && stripe.engine.isShutdown()) {
          cancel(false);
        } else {
          stripe.engine.failed(failure);
          stripe.engine.report(failure);
        }
        return failure;
      } finally {
        lock.unlock();
      }
    }
  }
}
