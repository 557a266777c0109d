package io.timewheel.spring;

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
 * Wraps the task of a series exactly as Spring's scheduler does, by having that scheduler do it.
 *
 * <p>Tracing agents such as OpenTelemetry's instrument Spring's classes by name. They give each run
 * a span by wrapping what passes through {@link ThreadPoolTaskScheduler}'s methods, and give the
 * error handler that span inside {@link DelegatingErrorHandlingRunnable}. So each task passes
 * through a scheduler of Spring's whose executor only hands it back.
 */
@SuppressWarnings("serial") // Serializable through Spring's thread factory, but never serialised.
final class SeriesTasks {
  /** A wrapped task. The original is kept for its name. */
  record Wrapped(Runnable original, Runnable wrapper) implements Runnable {
    @Override
    public void run() {
      wrapper.run();
    }

    @Override
    public String toString() {
      return original.toString();
    }
  }

  /** What the error handler made of a failure: nothing, if it returned, or what it threw. */
  private record Verdict(@Nullable Throwable thrown) {}

  /** Carries the verdict from inside Spring's wrapper to the executor, on the task's thread. */
  private static final ThreadLocal<@Nullable Verdict> VERDICT = new ThreadLocal<>();

  private static final ThreadLocal<@Nullable Runnable> HANDED_BACK = new ThreadLocal<>();
  private static final ScheduledExecutorService HANDS_BACK = new HandsBack();

  private final ErrorHandler judge;
  private final ThreadPoolTaskScheduler springs =
      new ThreadPoolTaskScheduler() {
        @Override
        public ScheduledExecutorService getScheduledExecutor() {
          return HANDS_BACK;
        }
      };

  SeriesTasks(ErrorHandler handler) {
    this.judge = failure -> judge(failure, handler);
    springs.setErrorHandler(judge);
  }

  /** For a fixed rate or delay. As in Spring, a task that has an error handler keeps it. */
  Wrapped wrapPeriodic(Runnable task) {
    Assert.notNull(task, "Task must not be null");
    var unused = springs.scheduleWithFixedDelay(task, Duration.ZERO);
    Runnable wrapper = requireNonNull(HANDED_BACK.get());
    HANDED_BACK.remove();
    return new Wrapped(task, wrapper);
  }

  /** For a trigger, where Spring always adds its own error handler. */
  Wrapped wrapTriggered(Runnable task) {
    Wrapped wrapped = wrapPeriodic(task);
    return wrapped.wrapper == task
        ? new Wrapped(task, new DelegatingErrorHandlingRunnable(task, judge))
        : wrapped;
  }

  /** Treats a failure that no wrapped task threw as though one had. It always throws. */
  void fail(Throwable failure) {
    judge.handleError(failure);
  }

  /** The {@link FailureHandler} of wrapped tasks, whose error handler has already been called. */
  static void applyVerdict(Throwable failure) throws Throwable {
    Verdict verdict = VERDICT.get();
    VERDICT.remove();
    if (verdict == null) {
      throw failure;
    }
    if (verdict.thrown != null) {
      throw verdict.thrown;
    }
  }

  /** Calls the error handler, and throws the failure on so that the executor can count it. */
  private static void judge(Throwable failure, ErrorHandler handler) {
    RunTimeout.stopForErrorHandler();
    Throwable thrown = null;
    try {
      handler.handleError(failure);
    } catch (Throwable unhandled) {
      thrown = unhandled;
    }
    VERDICT.set(new Verdict(thrown));
    ReflectionUtils.rethrowRuntimeException(failure);
  }

  private static final class HandsBack extends ScheduledThreadPoolExecutor {
    HandsBack() {
      super(0);
    }

    @Override
    @SuppressWarnings("NullAway") // Spring only passes the future on to wrapPeriodic.
    public ScheduledFuture<?> scheduleWithFixedDelay(
        Runnable task, long initialDelay, long delay, TimeUnit unit) {
      HANDED_BACK.set(task);
      return null;
    }
  }
}
