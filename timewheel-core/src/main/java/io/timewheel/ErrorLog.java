package io.timewheel;

import java.lang.System.Logger.Level;

/** Where failures go when the user gave no handler, or that handler failed too. */
final class ErrorLog {
  private ErrorLog() {}

  static void log(Throwable failure) {
    log("A timer failed", failure);
  }

  static void handlerFailed(Throwable failure, Throwable handlerFailure) {
    log(failure);
    log("The error handler failed too", handlerFailure);
  }

  @SuppressWarnings("EmptyCatch")
  private static void log(String message, Throwable failure) {
    try {
      System.getLogger("io.timewheel").log(Level.ERROR, message, failure);
    } catch (Throwable nowhereLeftToReport) {
      // Logging can fail for want of memory, and the thread must survive that.
    }
  }
}
