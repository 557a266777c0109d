package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.internal.Arming;
import io.timewheel.spring.durable.internal.Status;
import io.timewheel.spring.durable.internal.TimerId;
import io.timewheel.spring.durable.internal.TimerState;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;

/** A caller's changes that depend on what is stored. Each first locks the timer. */
final class TimerWrites {
  /** How often to go round when a row comes and goes between two statements. */
  static final int MAX_RACES = 10;

  private TimerWrites() {}

  static boolean putIfAbsent(Sql sql, Arming timer) {
    TimerState stored = insertOrLock(sql, timer);
    if (stored != null && stored.status() == Status.CANCELLED) {
      sql.dialect.put(sql, timer);
      return true;
    }
    return stored == null;
  }

  /** Returns the recurrence that was stored, if any. */
  static Optional<String> putRecurring(Sql sql, Arming first, String recurrence, Instant now) {
    TimerState stored = insertOrLock(sql, first);
    if (stored != null && !keepsItsTime(stored, recurrence, now)) {
      sql.dialect.put(sql, first);
    }
    sql.update(
        "update " + Tables.TIMERS + " set recurrence = ?, payload = ?" + Tables.BY_ID,
        recurrence,
        first.payload(),
        first.id());
    return Optional.ofNullable(stored).map(TimerState::recurrence);
  }

  static boolean cancel(Sql sql, TimerId id) {
    TimerState stored = sql.dialect.lock(sql, id);
    if (stored == null) {
      return false;
    }
    if (stored.status().isClaimed()) {
      sql.update(
          "update " + Tables.TIMERS + " set status = 'cancelled', recurrence = null" + Tables.BY_ID,
          id);
      return false;
    }
    sql.update("delete from " + Tables.TIMERS + Tables.BY_ID, id);
    return true;
  }

  static boolean retry(Sql sql, TimerId id, Instant dueAt) {
    TimerState stored = sql.dialect.lock(sql, id);
    if (stored == null || stored.status() != Status.PARKED) {
      return false;
    }
    sql.update("update " + Tables.TIMERS + Tables.REVIVE + Tables.BY_ID, dueAt, id);
    return true;
  }

  /** A run that is owed is never overwritten. The new expression counts from the end of it. */
  private static boolean keepsItsTime(TimerState stored, String recurrence, Instant now) {
    return switch (stored.status()) {
      case CANCELLED -> false;
      case RUNNING, PARKED -> true;
      default ->
          recurrence.equals(stored.recurrence())
              || !stored.dueAt().isAfter(now)
              || stored.scheduledFor() != null;
    };
  }

  /** Returns null if it inserted the timer, and otherwise the stored one. */
  private static @Nullable TimerState insertOrLock(Sql sql, Arming timer) {
    for (int race = 0; race < MAX_RACES; race++) {
      if (sql.dialect.insertIfAbsent(sql, timer)) {
        return null;
      }
      TimerState stored = sql.dialect.lock(sql, timer.id());
      if (stored != null) {
        return stored;
      }
    }
    throw new ConcurrencyFailureException(
        "Other transactions keep changing a durable timer of " + timer.id().name());
  }
}
