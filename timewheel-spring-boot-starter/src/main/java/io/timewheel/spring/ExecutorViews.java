package io.timewheel.spring;

import io.timewheel.WheelScheduledExecutor;
import java.lang.reflect.UndeclaredThrowableException;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.support.DelegatingErrorHandlingRunnable;
import org.springframework.scheduling.support.TaskUtils;
import org.springframework.util.Assert;
import org.springframework.util.ErrorHandler;

/** One executor, seen through each of the ways in which Spring treats a task's exception. */
final class ExecutorViews {
  final WheelScheduledExecutor plain;
  final WheelScheduledExecutor calling;

  /** For the tasks that {@link #seriesTasks} has wrapped. */
  final WheelScheduledExecutor series;

  final SeriesTasks seriesTasks;
  final ErrorHandler repeatingHandler;
  final boolean hasCustomHandler;
  private final WheelScheduledExecutor once;
  private final WheelScheduledExecutor passingOn;

  ExecutorViews(WheelScheduledExecutor executor, @Nullable ErrorHandler custom) {
    ErrorHandler onceHandler = custom != null ? custom : TaskUtils.getDefaultErrorHandler(false);
    this.repeatingHandler = custom != null ? custom : TaskUtils.getDefaultErrorHandler(true);
    this.hasCustomHandler = custom != null;
    this.plain = executor;
    this.once = executor.handling(failure -> onceHandler.handleError(unwrap(failure)));
    this.passingOn =
        executor.handling(
            failure -> {
              throw failure;
            });
    this.seriesTasks = new SeriesTasks(repeatingHandler);
    this.series = executor.handling(SeriesTasks::applyVerdict);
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

  /** The view for a task that runs once. As in Spring, one that has an error handler keeps it. */
  WheelScheduledExecutor forOneRunOf(Runnable task) {
    Assert.notNull(task, "Task must not be null");
    return task instanceof DelegatingErrorHandlingRunnable ? passingOn : once;
  }

  static Throwable unwrap(Throwable failure) {
    return failure instanceof UndeclaredThrowableException wrapped
        ? wrapped.getUndeclaredThrowable()
        : failure;
  }
}
