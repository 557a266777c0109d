package io.timewheel.spring.durable.internal;

import io.timewheel.spring.durable.DurableTimer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * The part of a stored timer that the end of a run decides.
 *
 * @param attempts how often its handler has thrown
 * @param crashes how many instances in a row have died while running it
 * @param scheduledFor the time that it was set for, if a failure has changed {@code dueAt}
 * @param recurrence its zone and cron expression, if it recurs
 */
public record TimerState(
    Status status,
    Instant dueAt,
    int attempts,
    int crashes,
    @Nullable Instant scheduledFor,
    @Nullable String recurrence,
    @Nullable String lastError) {
  /** What applications see of a timer in this state. */
  public DurableTimer describe(TimerId id) {
    return new DurableTimer(
        id.name(), id.key(), dueAt, status.shownAs(), attempts, lastError, recurrence != null);
  }

  Instant firstDueAt() {
    return scheduledFor == null ? dueAt : scheduledFor;
  }

  /** The same run, after one more failed attempt. */
  TimerState failed(Status next, Instant at, String error) {
    return new TimerState(
        next, at.truncatedTo(ChronoUnit.MICROS), attempts + 1, 0, firstDueAt(), recurrence, error);
  }

  TimerState recurring(String other) {
    return new TimerState(status, dueAt, attempts, crashes, scheduledFor, other, lastError);
  }

  /** A new run, with a fresh set of attempts. */
  TimerState freshAt(Instant at, @Nullable String error) {
    return new TimerState(Status.WAITING, at, 0, 0, null, recurrence, error);
  }

  /** The same run, with no attempt used. */
  TimerState unfinished(Status next, int crashesNow, @Nullable String error) {
    return new TimerState(next, dueAt, attempts, crashesNow, scheduledFor, recurrence, error);
  }
}
