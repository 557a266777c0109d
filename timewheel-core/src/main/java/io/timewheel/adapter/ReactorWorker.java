package io.timewheel.adapter;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.TimeSource;
import io.timewheel.Timeout;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Exceptions;
import reactor.core.scheduler.Scheduler;

/**
 * Runs its tasks one at a time, by deadline and then in the order of their scheduling.
 *
 * <p>Each task has a timer on the wheel, but a wheel with several threads can fire two timers at
 * once. So a timer only tells the worker that its deadline has been reached, and one thread then
 * runs the tasks up to that deadline. The worker's monitor guards its fields and those of its
 * tasks, and is not held while a task runs.
 */
final class ReactorWorker implements Scheduler.Worker {
  /** Over 70 years. Longer delays are cut to this, so that a deadline cannot overflow. */
  private static final long MAX_DELAY_NANOS = Long.MAX_VALUE / 4;

  private static final long NOT_PERIODIC = -1;

  private final ReactorScheduler scheduler;
  private final TimeSource time;
  private final long originNanos;
  private final TreeSet<Task> waiting = new TreeSet<>();
  private long nextSequence;

  /** The latest deadline whose timer has fired. */
  private long reachedNanos;

  /** Whether a thread is running the due tasks. */
  private boolean draining;

  private volatile boolean disposed;

  ReactorWorker(ReactorScheduler scheduler, TimeSource time) {
    this.scheduler = scheduler;
    this.time = time;
    this.originNanos = time.nanoTime();
  }

  @Override
  public Disposable schedule(Runnable task) {
    return schedule(task, 0, NANOSECONDS);
  }

  @Override
  public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
    return add(new Task(ReactorScheduler.decorate(task), NOT_PERIODIC), nanos(delay, unit));
  }

  @Override
  public Disposable schedulePeriodically(
      Runnable task, long initialDelay, long period, TimeUnit unit) {
    return add(
        new Task(ReactorScheduler.decorate(task), nanos(period, unit)), nanos(initialDelay, unit));
  }

  @Override
  public synchronized void dispose() {
    disposed = true;
    List.copyOf(waiting).forEach(Task::dispose);
  }

  @Override
  public boolean isDisposed() {
    return disposed;
  }

  private synchronized Task add(Task task, long delayNanos) {
    if (disposed) {
      throw Exceptions.failWithRejected();
    }
    long nowNanos = nowNanos();
    enqueue(task, nowNanos + delayNanos, nowNanos);
    return task;
  }

  private void enqueue(Task task, long deadlineNanos, long nowNanos) {
    task.scheduled = scheduler.submit(() -> runUpTo(deadlineNanos), deadlineNanos - nowNanos);
    task.deadlineNanos = deadlineNanos;
    task.sequence = nextSequence++;
    waiting.add(task);
  }

  private void runUpTo(long deadlineNanos) {
    if (!startDraining(deadlineNanos)) {
      return;
    }
    for (Task task = takeDue(); task != null; task = takeDue()) {
      ReactorScheduler.runReportingFailure(task.action);
      try {
        repeatOrEnd(task);
      } catch (RejectedExecutionException e) {
        task.over = true;
        if (!scheduler.isDisposed()) {
          ReactorScheduler.report(e);
        }
      }
    }
  }

  /** Returns false if another thread is draining, which will then run the newly due tasks too. */
  private synchronized boolean startDraining(long deadlineNanos) {
    reachedNanos = Math.max(reachedNanos, deadlineNanos);
    boolean wasIdle = !draining;
    draining = true;
    return wasIdle;
  }

  /** Returns the next due task, or ends the draining and returns null. */
  private synchronized @Nullable Task takeDue() {
    draining =
        !waiting.isEmpty()
            && waiting.first().deadlineNanos <= reachedNanos
            && !scheduler.isStopped();
    return draining ? waiting.pollFirst() : null;
  }

  private synchronized void repeatOrEnd(Task task) {
    if (task.periodNanos == NOT_PERIODIC || task.over || disposed) {
      task.over = true;
      return;
    }
    long nowNanos = nowNanos();
    // With no period, the next run goes behind whatever has come due meanwhile.
    enqueue(
        task, task.periodNanos == 0 ? nowNanos : task.deadlineNanos + task.periodNanos, nowNanos);
  }

  private long nowNanos() {
    return time.nanoTime() - originNanos;
  }

  private static long nanos(long duration, TimeUnit unit) {
    return Math.max(0, Math.min(unit.toNanos(duration), MAX_DELAY_NANOS));
  }

  private final class Task implements Disposable, Comparable<Task> {
    final Runnable action;
    final long periodNanos;
    long deadlineNanos;
    long sequence;
    @Nullable Timeout scheduled;
    volatile boolean over;

    Task(Runnable action, long periodNanos) {
      this.action = action;
      this.periodNanos = periodNanos;
    }

    @Override
    public void dispose() {
      synchronized (ReactorWorker.this) {
        over = true;
        if (waiting.remove(this) && scheduled != null) {
          scheduled.cancel();
        }
      }
    }

    @Override
    public boolean isDisposed() {
      return over;
    }

    @Override
    public int compareTo(Task other) {
      int byDeadline = Long.compare(deadlineNanos, other.deadlineNanos);
      return byDeadline != 0 ? byDeadline : Long.compare(sequence, other.sequence);
    }
  }
}
