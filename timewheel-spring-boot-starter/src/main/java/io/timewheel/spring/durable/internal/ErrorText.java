package io.timewheel.spring.durable.internal;

import org.springframework.core.NestedExceptionUtils;

/** A failure as it is stored: short, and on one line of characters that every database takes. */
final class ErrorText {
  private static final int MAX_LENGTH = 1000;

  private ErrorText() {}

  /** The class and message of a failure, and of its root cause. */
  static String of(Throwable failure) {
    Throwable root = NestedExceptionUtils.getRootCause(failure);
    String text =
        root == null
            ? describe(failure, MAX_LENGTH)
            : describe(failure, MAX_LENGTH / 2) + "; caused by " + describe(root, MAX_LENGTH);
    return TimerId.UNPRINTABLE.matcher(cut(text, MAX_LENGTH)).replaceAll(" ");
  }

  private static String describe(Throwable failure, int length) {
    String message = failure.getMessage();
    return cut(failure.getClass().getName() + (message == null ? "" : ": " + message), length);
  }

  private static String cut(String text, int length) {
    return text.substring(0, Math.min(text.length(), length));
  }
}
