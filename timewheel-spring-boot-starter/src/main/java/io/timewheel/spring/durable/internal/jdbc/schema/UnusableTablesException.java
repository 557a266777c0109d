package io.timewheel.spring.durable.internal.jdbc.schema;

import org.jspecify.annotations.Nullable;

/** The tables cannot be used as they are. The message says what to do. */
@SuppressWarnings("serial")
public final class UnusableTablesException extends IllegalStateException {
  private final boolean missing;

  private UnusableTablesException(String message, @Nullable Throwable cause, boolean missing) {
    super(message, cause);
    this.missing = missing;
  }

  static UnusableTablesException missing(String message, @Nullable Throwable cause) {
    return new UnusableTablesException(message, cause, true);
  }

  static UnusableTablesException wrongFormat(String message, @Nullable Throwable cause) {
    return new UnusableTablesException(message, cause, false);
  }

  /** Whether the application may yet create them. If not, it has timers that it cannot reach. */
  public boolean areMissing() {
    return missing;
  }
}
