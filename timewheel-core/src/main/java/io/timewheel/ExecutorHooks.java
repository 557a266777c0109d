package io.timewheel;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RunnableScheduledFuture;

/** Where a framework plugs into a {@link WheelScheduledExecutor}. No wheel is locked in a call. */
public interface ExecutorHooks {
  /**
   * Returns what to run in the task's place. Called once, on the thread that schedules it; and for
   * a {@link Timetable}, again after each run.
   */
  default Runnable decorate(RunnableScheduledFuture<?> task) {
    return task;
  }

  /** Called on a worker before a task starts. It may block; the task can still be cancelled. */
  default void beforeExecute(Runnable task) {}

  /** Called after each {@link #beforeExecute} that returned, whether or not the task ran. */
  default void afterExecute(Runnable task) {}

  /** Whether {@link #beforeExecute} is holding tasks back on purpose. */
  default boolean isPaused() {
    return false;
  }

  /** The exception that refuses a task when {@code maxPending} are pending. */
  default RejectedExecutionException overLimit(long maxPending) {
    return new RejectedExecutionException(
        "Task refused: the limit of " + maxPending + " pending timers (maxPending) is reached");
  }

  /** Refuses a task that came after shutdown. If this returns, the task is dropped. */
  default void afterShutdown(Runnable task) {
    throw new RejectedExecutionException("Task refused: the timer has been shut down");
  }

  /** The exception that refuses a key after shutdown. A key is never dropped in silence. */
  default RejectedExecutionException keyAfterShutdown() {
    return new RejectedExecutionException("Key refused: the timer has been shut down");
  }

  /** The name of a task in reports. It should never reveal the task's data. */
  default String nameOf(Object task) {
    String name = task.getClass().getName();
    int lambda = name.indexOf("$$Lambda");
    return lambda < 0 ? name : name.substring(0, lambda) + " (lambda)";
  }

  /**
   * Called on the driver thread, at most once a minute, when a due task has waited more than five
   * seconds for a worker.
   *
   * @param running the names of up to ten tasks that occupy the workers
   */
  default void backlog(long waiting, Duration longestWait, List<String> running) {}
}
