package io.timewheel.spring.durable;

/**
 * Thrown by a handler to park its timer now, because no retry would help. A recurring timer stops
 * until it is retried. A cancel or a schedule during the run still wins.
 */
public final class ParkTimerException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The reason becomes the timer's last error. */
  public ParkTimerException(String reason) {
    super(reason);
  }

  /** The reason and the cause become the timer's last error. */
  public ParkTimerException(String reason, Throwable cause) {
    super(reason, cause);
  }
}
