package io.timewheel.spring.internal.bridge;

import io.timewheel.FailureHandler;
import io.timewheel.WheelScheduledExecutor;
import java.lang.reflect.UndeclaredThrowableException;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.support.DelegatingErrorHandlingRunnable;
import org.springframework.scheduling.support.TaskUtils;
import org.springframework.util.Assert;
import org.springframework.util.ErrorHandler;

/**
 * Sends the exceptions of tasks to the error handler that Spring would send them to. Spring wraps
 * each task for that. Here each kind of task has its own view of the one executor instead, which
 * saves an object for each timer.
 */
public final class ErrorRouting {
  /** With no error handler. */
  public final WheelScheduledExecutor plain;

  public final WheelScheduledExecutor forCallables;

  /** For the tasks that {@link #tracing} has wrapped. */
  public final WheelScheduledExecutor forWrappedSeries;

  public final SeriesTracing tracing;
  public final boolean hasCustomHandler;
  final ErrorHandler seriesHandler;
  private final WheelScheduledExecutor once;
  private final WheelScheduledExecutor series;
  private final WheelScheduledExecutor passingOn;

  /** The error handler is the application's, or null for Spring's defaults. */
  public ErrorRouting(WheelScheduledExecutor executor, @Nullable ErrorHandler custom) {
    ErrorHandler onceHandler = custom != null ? custom : TaskUtils.getDefaultErrorHandler(false);
    this.seriesHandler = custom != null ? custom : TaskUtils.getDefaultErrorHandler(true);
    this.hasCustomHandler = custom != null;
    this.plain = executor;
    this.once = executor.handling(new Unwrapping(onceHandler));
    this.series = executor.handling(new Unwrapping(seriesHandler));
    this.passingOn =
        executor.handling(
            failure -> {
              throw failure;
            });
    this.tracing = new SeriesTracing(seriesHandler);
    this.forWrappedSeries = executor.handling(SeriesTracing::repeatHandlerResult);
    this.forCallables =
        executor.handling(
            failure -> {
              try {
                onceHandler.handleError(failure);
              } catch (UndeclaredThrowableException wrapped) {
                throw wrapped.getUndeclaredThrowable();
              }
            });
  }

  /** The view for what {@link SeriesTracing#wrapperIfTraced} has returned. */
  public WheelScheduledExecutor forSeriesOf(Runnable task) {
    return task instanceof SeriesTracing.Traced ? forWrappedSeries : series;
  }

  /** The view for a task that runs once. As in Spring, one that has an error handler keeps it. */
  public WheelScheduledExecutor forOneRunOf(Runnable task) {
    Assert.notNull(task, "Task must not be null");
    return task instanceof DelegatingErrorHandlingRunnable ? passingOn : once;
  }

  /** The checked exception that reflection has wrapped, or else the failure itself. */
  public static Throwable unwrap(Throwable failure) {
    return failure instanceof UndeclaredThrowableException wrapped
        ? wrapped.getUndeclaredThrowable()
        : failure;
  }

  /** Does what {@link DelegatingErrorHandlingRunnable} does with a failure. */
  private record Unwrapping(ErrorHandler handler) implements FailureHandler {
    @Override
    public void handle(Throwable failure) {
      handler.handleError(unwrap(failure));
    }
  }
}
