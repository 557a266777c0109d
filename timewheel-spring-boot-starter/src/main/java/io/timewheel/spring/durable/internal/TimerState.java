package io.timewheel.spring.durable.internal;

import java.time.Instant;

/**
 * The part of a stored timer that the end of a run decides.
 *
 * @param attempts how often its handler has thrown
 * @param crashes how many instances in a row have died while running it
 */
public record TimerState(Status status, Instant dueAt, int attempts, int crashes) {}
