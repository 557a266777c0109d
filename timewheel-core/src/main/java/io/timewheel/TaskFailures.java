package io.timewheel;

import io.timewheel.internal.engine.Failures;
import org.jspecify.annotations.Nullable;

/** Offers a task's exception to a {@link FailureHandler}. */
final class TaskFailures {
  private TaskFailures() {}

  /** Counts the failure, and returns what is left unhandled. */
  static @Nullable Throwable handle(
      Throwable failure, @Nullable FailureHandler handler, Failures failures) {
    failures.countFailure(failure);
    if (handler == null) {
      return failure;
    }
    try {
      handler.handle(failure);
      return null;
    } catch (Throwable unhandled) {
      if (unhandled != failure && unhandled.getCause() != failure) {
        failures.report(unhandled); // The handler broke, as opposed to passing the failure on.
      }
      return unhandled;
    }
  }

  /** Loads this class, which could not be done once a task has filled the heap. */
  static void prepare() {}
}
