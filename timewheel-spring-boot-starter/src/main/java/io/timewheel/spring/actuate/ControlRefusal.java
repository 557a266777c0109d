package io.timewheel.spring.actuate;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;

/** An action that was not taken. JMX shows the message, and the web also has a status for it. */
@SuppressWarnings("serial")
final class ControlRefusal extends InvalidEndpointRequestException {
  final int httpStatus;

  private ControlRefusal(int httpStatus, String reason) {
    super(reason, reason);
    this.httpStatus = httpStatus;
  }

  static ControlRefusal badRequest(String reason) {
    return new ControlRefusal(400, reason);
  }

  static ControlRefusal unknown(String reason) {
    return new ControlRefusal(404, reason);
  }

  /** Only the class of the cause is shown, since its message may hold an application's data. */
  static ControlRefusal failed(@Nullable Throwable cause) {
    String kind = cause == null ? "an error" : cause.getClass().getName();
    ControlRefusal refusal = new ControlRefusal(500, "The action failed with " + kind);
    refusal.initCause(cause);
    return refusal;
  }

  static ControlRefusal unavailable(String reason) {
    return new ControlRefusal(503, reason);
  }
}
