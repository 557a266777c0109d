package io.timewheel.spring.durable.internal.jdbc.schema;

import static java.util.Objects.requireNonNullElse;

import io.timewheel.spring.durable.internal.jdbc.OwnConnection;
import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import io.timewheel.spring.durable.internal.jdbc.dialect.Tables;
import java.sql.Savepoint;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/** Finds out which format the tables have. */
final class StoredFormat {
  static final int CURRENT = 3;

  /** For tables that are missing, or cannot be read. */
  static final int NONE = 0;

  private static final String TIMERS_OF_2 =
      "timer_key, name, status, due_at, payload, attempts, crashes, claimed_by, scheduled_for, recurrence, last_error, trace_context";

  private final OwnConnection connection;
  private @Nullable DataAccessException whyNotCurrent;

  StoredFormat(OwnConnection connection) {
    this.connection = connection;
  }

  /** An empty version table counts as current, since tests often empty every table. */
  int read() {
    whyNotCurrent = null;
    if (has("stored_format", Tables.VERSION)) {
      int recorded =
          connection
              .sql()
              .query(
                  "select max(stored_format) from " + Tables.VERSION, (row, index) -> row.getInt(1))
              .get(0);
      if (recorded > CURRENT) {
        return recorded;
      }
      if (hasCurrentTimers()
          && Stream.of(Tables.INSTANCES, Tables.NAMES, Tables.RUNS, Tables.RECEIPTS)
              .allMatch(table -> has("*", table))) {
        return CURRENT;
      }
    }
    // H2's upgrades have the timers in a second table for a while.
    if (has("task_instance", Tables.TIMERS) || has("timer_key", Tables.TIMERS + "_v2")) {
      return 1;
    }
    if (has("timer_key", Tables.TIMERS + "_v3")) {
      return 2;
    }
    return has(TIMERS_OF_2, Tables.TIMERS) && has("id, beats", Tables.INSTANCES) ? 2 : NONE;
  }

  /** Whether the table of timers has the current columns, whatever the other tables have. */
  boolean hasCurrentTimers() {
    return has(Tables.STATE + ", payload, next_payload, trace_context", Tables.TIMERS);
  }

  /** The database's first complaint in the last {@link #read}. */
  @Nullable DataAccessException whyNotCurrent() {
    return whyNotCurrent;
  }

  private boolean has(String columns, String table) {
    return Sql.translating(
        "savepoint",
        () -> {
          // A failed statement would abort a PostgreSQL transaction, and a good one would keep its
          // lock.
          Savepoint before =
              connection.jdbc.getAutoCommit() ? null : connection.jdbc.setSavepoint();
          try {
            connection.sql().execute("select " + columns + " from " + table + " where 1 = 0");
            return true;
          } catch (DataAccessException failure) {
            whyNotCurrent = requireNonNullElse(whyNotCurrent, failure);
            return false;
          } finally {
            if (before != null) {
              connection.jdbc.rollback(before);
            }
          }
        });
  }
}
