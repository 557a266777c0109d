package io.timewheel;

/** Decides what a task's exception means. See {@link WheelScheduledExecutor#handling}. */
@FunctionalInterface
public interface FailureHandler {
  /**
   * Called on the task's thread. Returning makes the run count as a success with a null result, so
   * a series goes on. Throwing fails the future with what was thrown, and ends a series.
   */
  void handle(Throwable failure) throws Throwable;
}
