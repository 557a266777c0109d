package io.timewheel.spring.durable.internal;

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
  Arming inTrace(@Nullable String context) {
    return new Arming(id, dueAt, payload, context);
  }
}
