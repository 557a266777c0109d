package io.timewheel.spring.durable.internal.observe;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Takes the class name from a stored error, whose message may hold an application's data. */
public final class ErrorClass {
  private static final Pattern LEADING_CLASS =
      Pattern.compile("([\\p{javaJavaIdentifierPart}.]+)(?:: |; caused by |$)");

  private ErrorClass() {}

  /** Null if there is no error, or it is not of an exception, as after a crash. */
  public static @Nullable String of(@Nullable String stored) {
    if (stored == null) {
      return null;
    }
    Matcher matcher = LEADING_CLASS.matcher(stored);
    return matcher.lookingAt() ? matcher.group(1) : null;
  }
}
