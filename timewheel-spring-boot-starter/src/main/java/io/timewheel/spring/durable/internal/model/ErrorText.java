package io.timewheel.spring.durable.internal.model;

import java.util.Objects;
import java.util.stream.Stream;

/** A failure as it is stored: short, and on one line of characters that every database takes. */
public final class ErrorText {
  private static final int MAX_LENGTH = 1000;
  private static final int MAX_CAUSES = 20;

  private ErrorText() {}

  /** The class and message of a failure, and of its root cause. */
  public static String of(Throwable failure) {
    // Causes can form a cycle.
    Throwable root =
        Stream.iterate(failure.getCause(), Objects::nonNull, Throwable::getCause)
            .limit(MAX_CAUSES)
            .reduce((outer, inner) -> inner)
            .orElse(null);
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
