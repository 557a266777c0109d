package io.timewheel.internal.task;

import static java.util.Objects.requireNonNull;

import io.timewheel.internal.worker.Retries;
import io.timewheel.internal.worker.Runner;
import org.jspecify.annotations.Nullable;

/**
 * A task that runs again and again: at a fixed rate, with a fixed delay, or by a timetable. It is
 * one entry for life, and is armed again only after a run, so its runs never overlap.
 *
 * <p>It ends when it is cancelled, when a failure of its task is left unhandled, or when it has no
 * next time. It outlives a run that could not be started, and a heap that is full for a while.
 */
public abstract class Series extends TaskFuture<@Nullable Void> {
  /** What became of the run before the one being armed. */
  enum LastRun {
    RAN,
    /** The next must not be due at once, or a lasting cause would make the series spin. */
    NOT_STARTED
  }

  Series(TaskContext context, Runnable task, long firstNanos) {
    super(context, task, firstNanos);
  }

  /** Calls {@link #rearm} or {@link #succeed}. If it throws before that, it may be called again. */
  abstract void armNext(Runner runner, LastRun lastRun);

  /** Ends the run, and waits for the next deadline. */
  final void rearm(Runner runner, long deadlineNanos, long nowNanos) {
    rearm(deadlineNanos, nowNanos, !runner.rechecksQueueAfter(this));
  }

  @Override
  protected final boolean repeats() {
    return true;
  }

  @Override
  final void finish(Runner runner, @Nullable Object result, @Nullable Throwable failure) {
    // A handler that runs out of memory has not decided that the series should end.
    if (failure == null || (failure instanceof OutOfMemoryError && context.handler() != null)) {
      continueSeries(runner, LastRun.RAN);
    } else {
      fail(failure);
    }
  }

  @Override
  public final void onFailedToRun(Throwable cause, long deadlineNanos) {
    Runner runner = requireNonNull(context.engine().runners().current());
    if (isFiredButNotBegun(deadlineNanos) && begin(runner.number()) != null) {
      continueSeries(runner, LastRun.NOT_STARTED);
    }
  }

  private void continueSeries(Runner runner, LastRun lastRun) {
    for (int attempts = 1; ; attempts++) {
      try {
        armNext(runner, lastRun);
        return;
      } catch (Throwable failure) {
        if (isDone() || !Retries.pauseIfOutOfMemory(failure, attempts)) {
          context.engine().failures().countFailure(failure);
          context.engine().failures().report(failure);
          fail(failure);
          return;
        }
      }
    }
  }
}
