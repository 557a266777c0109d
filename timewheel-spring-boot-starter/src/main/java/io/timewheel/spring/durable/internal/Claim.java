package io.timewheel.spring.durable.internal;

import org.jspecify.annotations.Nullable;

/** A timer that this instance has claimed, as it was just before. */
public record Claim(
    TimerId id,
    TimerState state,
    @SuppressWarnings("ArrayRecordComponent") byte[] payload,
    @Nullable String traceContext) {}
