package io.timewheel.spring.durable.internal.model;

import java.time.Instant;

/** A time at which a queue has a timer to claim. */
public record Due(TimerQueue queue, Instant at) {}
