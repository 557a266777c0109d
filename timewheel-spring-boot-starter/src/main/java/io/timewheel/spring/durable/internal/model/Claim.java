package io.timewheel.spring.durable.internal.model;

import org.jspecify.annotations.Nullable;

/** A timer that this instance has claimed. The status in its state is the one before the claim. */
public record Claim(
    TimerId id,
    Holder holder,
    TimerState state,
    @SuppressWarnings("ArrayRecordComponent") byte[] payload,
    @Nullable String traceContext) {}
