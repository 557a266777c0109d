package io.timewheel.spring.durable.internal.model;

import io.timewheel.spring.durable.DurableTimer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * A stored timer without its payloads. Each method that gives a new state also ends the claim.
 *
 * @param attempts how often its handler has thrown
 * @param crashes how many instances in a row have died while running it
 * @param scheduledFor the time that it was set for, once an attempt has ended without success, or a
 *     request has changed {@code dueAt}
 * @param recurrence the {@linkplain Recurrence#text text} of its schedule, if it recurs
 * @param plannedAt the clock's reading when its schedule gave it its time. Null if a caller did
 * @param nextAt the time that it waits for when this run has succeeded, if that is already fixed
 * @param requested whether one more run was asked for while it was claimed
 */
public record TimerState(
    Status status,
    Instant dueAt,
    int attempts,
    int crashes,
    @Nullable Instant scheduledFor,
    @Nullable String recurrence,
    @Nullable String lastError,
    @Nullable Instant plannedAt,
    @Nullable Instant nextAt,
    @Nullable Instant succeededAt,
    boolean requested,
    @Nullable Holder holder) {

  /** What applications see of a timer in this state. */
  public DurableTimer describe(TimerId id) {
    return new DurableTimer(
        id.name(),
        id.key(),
        isAtOnce() ? firstDueAt() : dueAt,
        status.shownAs(),
        attempts,
        lastError,
        recurrence != null,
        holder == null ? null : holder.since(),
        holder == null ? null : holder.instance());
  }

  /** The time that this run was set for. */
  public Instant firstDueAt() {
    return scheduledFor == null ? dueAt : scheduledFor;
  }

  /** Whether this run was requested, and so goes before all others and through a pause. */
  public boolean isAtOnce() {
    return dueAt.equals(DueTimes.AT_ONCE);
  }

  /** Whether this is a run that its schedule asks for, and that has never been started. */
  public boolean isUntouchedRunOfSeries() {
    return recurrence != null && plannedAt != null && scheduledFor == null && crashes == 0;
  }

  /** A new run, with a fresh set of attempts. */
  public TimerState freshAt(Instant at, @Nullable Instant planned, @Nullable String error) {
    return new TimerState(
        Status.WAITING, at, 0, 0, null, recurrence, error, planned, null, succeededAt, false, null);
  }

  /** The same run, due now. A series remembers its next time, unless this is a retry. */
  public TimerState atOnce(Instant now) {
    boolean parked = status == Status.PARKED;
    boolean extra = recurrence != null && scheduledFor == null && !parked;
    return new TimerState(
        parked ? Status.WAITING : status,
        DueTimes.AT_ONCE,
        parked ? 0 : attempts,
        parked ? 0 : crashes,
        scheduledFor == null ? now : scheduledFor,
        recurrence,
        lastError,
        plannedAt,
        extra ? dueAt : nextAt,
        succeededAt,
        false,
        null);
  }

  /** The same run, after one more failed attempt. */
  TimerState failed(Status next, Instant at, String error, Instant now) {
    return new TimerState(
        next,
        at.truncatedTo(ChronoUnit.MICROS),
        attempts + 1,
        0,
        firstDueAt(),
        recurrence,
        error,
        plannedAt == null ? null : now,
        nextAt,
        succeededAt,
        false,
        null);
  }

  /** The same run, with no attempt used. */
  TimerState unfinished(Status next, Instant at, int crashesNow, @Nullable String error) {
    return new TimerState(
        next,
        at,
        attempts,
        crashesNow,
        scheduledFor,
        recurrence,
        error,
        plannedAt,
        nextAt,
        succeededAt,
        false,
        null);
  }

  /** The same run, which no longer counts as one that might be skipped. */
  TimerState started() {
    return new TimerState(
        status,
        dueAt,
        attempts,
        crashes,
        firstDueAt(),
        recurrence,
        lastError,
        plannedAt,
        nextAt,
        succeededAt,
        false,
        null);
  }

  TimerState succeeded(Instant at) {
    return new TimerState(
        status,
        dueAt,
        attempts,
        crashes,
        scheduledFor,
        recurrence,
        null,
        plannedAt,
        nextAt,
        at,
        false,
        null);
  }
}
