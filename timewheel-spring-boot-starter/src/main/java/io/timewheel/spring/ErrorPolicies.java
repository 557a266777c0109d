package io.timewheel.spring;

import io.timewheel.WheelScheduledExecutor;
import java.lang.reflect.UndeclaredThrowableException;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.support.DelegatingErrorHandlingRunnable;
import org.springframework.scheduling.support.TaskUtils;
import org.springframework.util.Assert;
import org.springframework.util.ErrorHandler;

/** One executor, seen through each of the ways in which Spring treats a task's exception. */
final class ErrorPolicies {
  final WheelScheduledExecutor plain;
  final WheelScheduledExecutor repeating;
  final WheelScheduledExecutor calling;
  private final WheelScheduledExecutor once;

  ErrorPolicies(WheelScheduledExecutor executor, @Nullable ErrorHandler custom) {
    ErrorHandler onceHandler = custom != null ? custom : TaskUtils.getDefaultErrorHandler(false);
    ErrorHandler repeatHandler = custom != null ? custom : TaskUtils.getDefaultErrorHandler(true);
    this.plain = executor;
    this.once = executor.handling(failure -> onceHandler.handleError(unwrap(failure)));
    this.repeating = executor.handling(failure -> repeatHandler.handleError(unwrap(failure)));
    this.calling =
        executor.handling(
            failure -> {
              try {
                onceHandler.handleError(failure);
              } catch (UndeclaredThrowableException wrapped) {
                throw wrapped.getUndeclaredThrowable();
              }
            });
  }

  WheelScheduledExecutor forTask(Runnable task, boolean repeats) {
    Assert.notNull(task, "Task must not be null");
    if (task instanceof DelegatingErrorHandlingRunnable) {
      return plain;
    }
    return repeats ? repeating : once;
  }

  private static Throwable unwrap(Throwable failure) {
    return failure instanceof UndeclaredThrowableException wrapped
        ? wrapped.getUndeclaredThrowable()
        : failure;
  }
}
