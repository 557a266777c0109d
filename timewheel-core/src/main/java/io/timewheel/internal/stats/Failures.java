package io.timewheel.internal.stats;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Counts what goes wrong, and reports it without ever failing itself. */
public final class Failures {
  private final Consumer<? super Throwable> errorHandler;
  private final Consumer<Throwable> failureListener;
  private final AtomicLong failed = new AtomicLong();
  private final AtomicLong refused = new AtomicLong();

  public Failures(Consumer<? super Throwable> errorHandler, Consumer<Throwable> failureListener) {
    this.errorHandler = errorHandler;
    this.failureListener = failureListener;
  }

  /** The error handler of an engine that was given none. */
  public static void log(Throwable failure) {
    log("A timer failed", failure);
  }

  /** Counts a task that threw or could not be started, whoever handles that. */
  public void countFailure(Throwable failure) {
    failed.incrementAndGet();
    failureListener.accept(failure);
  }

  /** Counts a new task that was turned away. */
  public void countRefusal() {
    refused.incrementAndGet();
  }

  public long failureCount() {
    return failed.get();
  }

  public long refusalCount() {
    return refused.get();
  }

  /** Gives a failure to the error handler. Never throws. */
  @SuppressWarnings("EmptyCatch")
  public void report(Throwable failure) {
    try {
      errorHandler.accept(failure);
    } catch (Throwable handlerFailure) {
      try {
        log(failure);
        log("The error handler failed too", handlerFailure);
      } catch (Throwable nowhereLeftToReport) {
        // Logging needs memory, down to its string constants. The thread must outlive that.
      }
    }
  }

  private static void log(String message, Throwable failure) {
    System.getLogger("io.timewheel").log(System.Logger.Level.ERROR, message, failure);
  }
}
