package io.timewheel.spring.durable.internal.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What a caller sets a timer to.
 *
 * @param traceContext links its delivery to the caller's trace
 */
public record Arming(
    TimerId id,
    Instant dueAt,
    @SuppressWarnings("ArrayRecordComponent") byte[] payload,
    @Nullable String traceContext) {
  /** A timer whose payload is JSON's null. */
  public static Arming withoutPayload(TimerId id, Instant dueAt) {
    return new Arming(id, dueAt, "null".getBytes(UTF_8), null);
  }

  /** The same timer at another time. */
  public Arming at(Instant time) {
    return new Arming(id, time, payload, traceContext);
  }

  /** The same timer in a trace. */
  public Arming inTrace(@Nullable String context) {
    return new Arming(id, dueAt, payload, context);
  }
}
