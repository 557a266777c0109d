package io.timewheel.spring.durable.internal.jdbc.store;

import io.timewheel.spring.durable.internal.jdbc.dialect.Dialect;
import io.timewheel.spring.durable.internal.jdbc.dialect.Keys;
import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import io.timewheel.spring.durable.internal.jdbc.dialect.Tables;
import io.timewheel.spring.durable.internal.model.Arming;
import io.timewheel.spring.durable.internal.model.Holder;
import io.timewheel.spring.durable.internal.model.Recurrence;
import io.timewheel.spring.durable.internal.model.Status;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;

/** A caller's changes to timers. One that depends on what is stored first locks the timer. */
final class SqlTimerRows extends SqlTimerReads {
  /** A statement of this size is well within the limits of every server and driver. */
  private static final int CHUNK_ROWS = 1000;

  private static final int CHUNK_BYTES = 512 * 1024;

  private static final String UPDATE = "update " + Tables.TIMERS;

  /** What retrying does to a parked timer. Takes a time. */
  private static final String REVIVE =
      " set status = 'waiting', attempts = 0, crashes = 0, due_at = ?";

  SqlTimerRows(Sql sql) {
    super(sql);
  }

  @Override
  public void put(List<Arming> timers) {
    if (timers.size() == 1) {
      dialect.put(sql, timers.get(0));
    } else {
      sql.allOrNothing(() -> chunks(timers).forEach(chunk -> dialect.putAll(sql, chunk)));
    }
  }

  @Override
  public boolean putIfAbsent(Arming timer) {
    TimerState stored = insertOrLock(timer);
    if (stored == null) {
      return true;
    }
    if (stored.status() == Status.CANCELLED) {
      dialect.put(sql, timer);
      return true;
    }
    if (stored.status() == Status.RUNNING
        && stored.recurrence() == null
        && stored.nextAt() == null) {
      sql.update(
          UPDATE + " set next_at = ?, next_payload = ?" + Tables.BY_ID,
          timer.dueAt(),
          timer.payload(),
          timer.id());
    }
    return false;
  }

  @Override
  public Optional<String> putRecurring(Arming first, Recurrence recurrence, Instant now) {
    TimerState stored = insertOrLock(first);
    String former = stored == null ? null : stored.recurrence();
    boolean same = recurrence.text().equals(former);
    boolean keepsItsTime = stored != null && keepsItsTime(stored, same, now);
    if (stored != null && !keepsItsTime) {
      dialect.put(
          sql, former == null ? first : first.at(recurrence.replacing(stored.dueAt(), now)));
    }
    if (same && keepsItsTime) {
      sql.update(UPDATE + " set payload = ?" + Tables.BY_ID, first.payload(), first.id());
    } else {
      sql.update(
          UPDATE
              + " set recurrence = ?, payload = ?, planned_at = ?, next_at = null, next_payload = null"
              + Tables.BY_ID,
          recurrence.text(),
          first.payload(),
          keepsItsTime ? null : now,
          first.id());
    }
    return Optional.ofNullable(former);
  }

  @Override
  public boolean cancel(TimerId id, Predicate<Holder> withdraw) {
    TimerState stored = dialect.lock(sql, id);
    if (stored == null || stored.status() == Status.CANCELLED) {
      return false;
    }
    if (stored.holder() == null || withdraw.test(stored.holder())) {
      sql.update("delete from " + Tables.TIMERS + Tables.BY_ID, id);
      return true;
    }
    sql.update(
        UPDATE
            + " set status = 'cancelled', recurrence = null, planned_at = null, next_at = null, next_payload = null, requested = false"
            + Tables.BY_ID,
        id);
    return false;
  }

  @Override
  public boolean retry(TimerId id, Instant dueAt) {
    TimerState stored = dialect.lock(sql, id);
    if (stored == null || stored.status() != Status.PARKED) {
      return false;
    }
    sql.update(UPDATE + REVIVE + Tables.BY_ID, dueAt, id);
    return true;
  }

  @Override
  public int retryAll(String name, Instant dueAt) {
    if (!dialect.locksGaps()) {
      return sql.update(UPDATE + REVIVE + PARKED, dueAt, name);
    }
    int revived = 0;
    for (Keys keys :
        Keys.of(
            parked(name, Integer.MAX_VALUE).stream().map(key -> new TimerId(name, key)).toList())) {
      revived +=
          sql.update(
              "update " + dialect.timersByKey() + REVIVE + keys.where() + " and status = 'parked'",
              dueAt,
              keys);
    }
    return revived;
  }

  @Override
  public boolean requestRun(TimerId id, Instant now) {
    TimerState stored = dialect.lock(sql, id);
    if (stored == null || stored.status() == Status.CANCELLED) {
      return false;
    }
    if (stored.holder() != null) {
      sql.update(UPDATE + " set requested = true" + Tables.BY_ID, id);
    } else {
      new SqlClaimRows(sql, /* canLockChangedRows= */ true).release(Map.of(id, stored.atOnce(now)));
    }
    return true;
  }

  /** A run that is owed is never overwritten. The new schedule counts from the end of it. */
  private static boolean keepsItsTime(TimerState stored, boolean sameRecurrence, Instant now) {
    return switch (stored.status()) {
      case CANCELLED -> false;
      case RUNNING, PARKED -> true;
      default -> sameRecurrence || !stored.dueAt().isAfter(now) || stored.scheduledFor() != null;
    };
  }

  /** Returns null if it inserted the timer, and otherwise the stored one. */
  private @Nullable TimerState insertOrLock(Arming timer) {
    for (int race = 0; race < Dialect.MAX_RACES; race++) {
      if (dialect.insertIfAbsent(sql, timer)) {
        return null;
      }
      TimerState stored = dialect.lock(sql, timer.id());
      if (stored != null) {
        return stored;
      }
    }
    throw new ConcurrencyFailureException(
        "Other transactions keep changing a durable timer of " + timer.id().name());
  }

  private static List<List<Arming>> chunks(List<Arming> timers) {
    List<List<Arming>> chunks = new ArrayList<>();
    int from = 0;
    int bytes = 0;
    for (int to = 1; to <= timers.size(); to++) {
      bytes += timers.get(to - 1).payload().length;
      if (to == timers.size() || to - from == CHUNK_ROWS || bytes >= CHUNK_BYTES) {
        chunks.add(timers.subList(from, to));
        from = to;
        bytes = 0;
      }
    }
    return chunks;
  }
}
