package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.internal.Arming;
import io.timewheel.spring.durable.internal.Status;
import io.timewheel.spring.durable.internal.TimerId;
import io.timewheel.spring.durable.internal.TimerState;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.Collections;
import java.util.Locale;

/**
 * Names and pieces of SQL for stored format 2.
 *
 * <p>The timers have two indexes: the primary key, which starts with the timer's key, and the
 * queues, which start with the status. A statement gives keys or a status but not both, so whatever
 * the database's statistics say, only one index can serve it.
 */
final class Tables {
  static final String TIMERS = "timewheel_timers";
  static final String INSTANCES = "timewheel_instances";

  static final String BY_ID = " where timer_key = ? and name = ?";

  /** The key, and what {@link #state} reads. */
  static final String SELECT_STATE =
      "select timer_key, status, due_at, attempts, crashes, scheduled_for, recurrence, last_error";

  static final String INSERT_INTO =
      "insert into " + TIMERS + " (timer_key, name, due_at, payload, trace_context, status)";

  /** Takes an {@link Arming}. */
  static final String ROW = "(?, ?, ?, ?, ?, 'waiting')";

  static final String INSERT = INSERT_INTO + " values " + ROW;

  /**
   * What scheduling does to a stored timer, besides setting its time, payload and trace. A claimed
   * one keeps its crashes, or a handler that schedules its own key and then kills the JVM would
   * never be parked.
   */
  static final String MOVE =
      "attempts = 0, scheduled_for = null, last_error = null, status = case when "
          + TIMERS
          + ".claimed_by is null then 'waiting' else 'moved' end,"
          + " crashes = case when "
          + TIMERS
          + ".claimed_by is null then 0 else "
          + TIMERS
          + ".crashes end";

  /** What retrying does to a parked timer. Takes a time. */
  static final String REVIVE = " set status = 'waiting', attempts = 0, crashes = 0, due_at = ?";

  /** Takes a name. */
  static final String PARKED = " where status = 'parked' and name = ?";

  private Tables() {}

  /**
   * A row that a transaction inserts for its lock, and deletes again. No timer's payload is empty.
   */
  static Arming standIn(TimerId id) {
    return new Arming(id, Instant.EPOCH, new byte[0], null);
  }

  static String text(Status status) {
    return status.name().toLowerCase(Locale.ROOT);
  }

  static Status status(String text) {
    return Status.valueOf(text.toUpperCase(Locale.ROOT));
  }

  static TimerState state(ResultSet row, Dialect dialect) throws SQLException {
    return new TimerState(
        status(row.getString(2)),
        dialect.readTime(row, 3),
        row.getInt(4),
        row.getInt(5),
        row.getObject(6) == null ? null : dialect.readTime(row, 6),
        row.getString(7),
        row.getString(8));
  }

  /**
   * The given payload, but a series keeps its own if none is given. It has {@code given} twice.
   *
   * @param none the bytes of JSON's null, as a literal
   */
  static String payloadUnlessOfSeries(String given, String none) {
    return "case when "
        + TIMERS
        + ".recurrence is not null and "
        + given
        + " = "
        + none
        + " then "
        + TIMERS
        + ".payload else "
        + given
        + " end";
  }

  /** Microseconds since 1970. */
  static long micros(Instant time) {
    return time.getEpochSecond() * 1_000_000 + time.getLong(ChronoField.MICRO_OF_SECOND);
  }

  /** A list of parameters in brackets. */
  static String parameters(int count) {
    return "(" + String.join(", ", Collections.nCopies(count, "?")) + ")";
  }
}
