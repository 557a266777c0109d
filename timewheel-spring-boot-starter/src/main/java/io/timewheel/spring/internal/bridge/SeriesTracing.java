package io.timewheel.spring.internal.bridge;

import static java.util.Objects.requireNonNull;

import io.timewheel.FailureHandler;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.DelegatingErrorHandlingRunnable;
import org.springframework.util.Assert;
import org.springframework.util.ErrorHandler;
import org.springframework.util.ReflectionUtils;

/**
 * Lets tracing agents see the task of a series, by wrapping it exactly as Spring's scheduler does.
 *
 * <p>Agents such as OpenTelemetry's instrument Spring's classes by name. They give each run a span
 * by wrapping what passes through {@link ThreadPoolTaskScheduler}'s methods, and give the error
 * handler that span inside {@link DelegatingErrorHandlingRunnable}. So each task passes through a
 * scheduler of Spring's whose executor only captures the wrapped task.
 *
 * <p>The error handler is thus called inside the wrapper, but the wheel's executor must still count
 * the failure. So the failure is always rethrown, and a thread-local tells the executor whether the
 * error handler returned or threw.
 */
@SuppressWarnings("serial") // Serializable through Spring's thread factory, but never serialised.
public final class SeriesTracing {
  /** A task that runs in its wrapper. The original is kept for its name. */
  record Traced(Runnable original, Runnable wrapper) implements Runnable {
    @Override
    public void run() {
      wrapper.run();
    }

    @Override
    public String toString() {
      return original.toString();
    }
  }

  /** What the error handler threw, or null if it returned. */
  private record HandlerResult(@Nullable Throwable thrown) {}

  private static final ThreadLocal<@Nullable HandlerResult> HANDLER_RESULT = new ThreadLocal<>();
  private static final ThreadLocal<@Nullable Runnable> BEFORE_HANDLER = new ThreadLocal<>();
  private static final ThreadLocal<@Nullable Runnable> CAPTURED = new ThreadLocal<>();
  private static final ScheduledExecutorService CAPTURING = new CapturingExecutor();

  private final ErrorHandler errorHandler;
  private final ThreadPoolTaskScheduler springScheduler =
      new ThreadPoolTaskScheduler() {
        @Override
        public ScheduledExecutorService getScheduledExecutor() {
          return CAPTURING;
        }
      };

  SeriesTracing(ErrorHandler handler) {
    this.errorHandler = failure -> handleAndRethrow(failure, handler);
    springScheduler.setErrorHandler(errorHandler);
  }

  /** For a fixed rate or delay. As in Spring, a task that has an error handler keeps it. */
  public Runnable wrapPeriodic(Runnable task) {
    Assert.notNull(task, "Task must not be null");
    var unused = springScheduler.scheduleWithFixedDelay(task, Duration.ZERO);
    Runnable wrapper = requireNonNull(CAPTURED.get());
    CAPTURED.remove();
    return wrapper;
  }

  /** For a trigger, where Spring always adds its own error handler. */
  @SuppressWarnings("ReferenceEquality")
  public Runnable wrapTriggered(Runnable task) {
    Runnable wrapper = wrapPeriodic(task);
    return wrapper == task ? new DelegatingErrorHandlingRunnable(task, errorHandler) : wrapper;
  }

  /**
   * The task itself, unless an agent has wrapped it or it has an error handler of its own. The
   * executor can call the error handler as well as Spring's wrapper can, and each run is then
   * spared a visit to one more object.
   */
  public static Runnable wrapperIfTraced(Runnable task, Runnable wrapper) {
    return ScheduledMethods.onlyHandlesErrorsOf(wrapper, task) ? task : new Traced(task, wrapper);
  }

  /** Sets what the calling thread does just before it calls an error handler. Null for nothing. */
  public static void beforeErrorHandler(@Nullable Runnable action) {
    BEFORE_HANDLER.set(action);
  }

  /** Treats a failure that no wrapped task threw as though one had. It always throws. */
  public void fail(Throwable failure) {
    errorHandler.handleError(failure);
  }

  /** The {@link FailureHandler} of wrapped tasks: it returns or throws as the error handler did. */
  static void repeatHandlerResult(Throwable failure) throws Throwable {
    HandlerResult result = HANDLER_RESULT.get();
    HANDLER_RESULT.remove();
    if (result == null) {
      throw failure;
    }
    if (result.thrown != null) {
      throw result.thrown;
    }
  }

  private static void handleAndRethrow(Throwable failure, ErrorHandler handler) {
    Runnable before = BEFORE_HANDLER.get();
    if (before != null) {
      before.run();
    }
    Throwable thrown = null;
    try {
      handler.handleError(failure);
    } catch (Throwable unhandled) {
      thrown = unhandled;
    }
    HANDLER_RESULT.set(new HandlerResult(thrown));
    ReflectionUtils.rethrowRuntimeException(failure);
  }

  private static final class CapturingExecutor extends ScheduledThreadPoolExecutor {
    CapturingExecutor() {
      super(0);
    }

    @Override
    @SuppressWarnings("NullAway") // Spring only passes the future on to wrapPeriodic.
    public ScheduledFuture<?> scheduleWithFixedDelay(
        Runnable task, long initialDelay, long delay, TimeUnit unit) {
      CAPTURED.set(task);
      return null;
    }
  }
}
