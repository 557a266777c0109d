package io.timewheel.spring.durable.internal.jdbc.dialect;

import io.timewheel.spring.durable.internal.model.Arming;
import io.timewheel.spring.durable.internal.model.Holder;
import io.timewheel.spring.durable.internal.model.Status;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerState;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.Collections;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Names and pieces of SQL for stored format 3.
 *
 * <p>The timers have two main indexes: the primary key, which starts with the timer's key, and the
 * queues, which start with the status. A statement gives keys or a status but not both, so whatever
 * the database's statistics say, only one index can serve it.
 */
public final class Tables {
  public static final String TIMERS = "timewheel_timers";
  public static final String INSTANCES = "timewheel_instances";
  public static final String NAMES = "timewheel_names";
  public static final String RUNS = "timewheel_runs";
  public static final String RECEIPTS = "timewheel_receipts";
  public static final String VERSION = "timewheel_version";

  public static final String BY_ID = " where timer_key = ? and name = ?";

  /**
   * Ends a statement that has the same plan whatever the tables hold, so the server may keep it.
   */
  public static final String ONE_PLAN = " /* one plan */";

  /** The part of {@link #STATE} that a claim does not know already. */
  public static final String CLAIMED_STATE =
      "timer_key, due_at, attempts, crashes, scheduled_for, recurrence, last_error, planned_at, next_at, succeeded_at, requested";

  /** The columns that {@link #id} and {@link #state} read. */
  public static final String STATE =
      CLAIMED_STATE + ", name, status, claimed_by, claim_number, claimed_at";

  static final String LOCK = "select attempts from " + TIMERS + BY_ID + " for update";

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
      "attempts = 0, scheduled_for = null, last_error = null, planned_at = null, next_at = null, next_payload = null,"
          + " status = case when "
          + TIMERS
          + ".claimed_by is null then 'waiting' else 'moved' end,"
          + " crashes = case when "
          + TIMERS
          + ".claimed_by is null then 0 else "
          + TIMERS
          + ".crashes end";

  private Tables() {}

  /** The stored form of a status or an outcome. */
  public static String text(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }

  /** Reads what {@link #text} gave. */
  public static Status status(String text) {
    return Status.valueOf(text.toUpperCase(Locale.ROOT));
  }

  /** Reads a row that starts with {@link #STATE}. */
  public static TimerId id(ResultSet row, Dialect dialect) throws SQLException {
    return new TimerId(row.getString(12), dialect.readKey(row, 1));
  }

  /** Reads a row that starts with {@link #STATE}. */
  public static TimerState state(ResultSet row, Dialect dialect) throws SQLException {
    String instance = row.getString(14);
    Holder holder =
        instance == null
            ? null
            : new Holder(instance, row.getLong(15), dialect.readTimeOrNull(row, 16));
    return state(row, dialect, status(row.getString(13)), holder);
  }

  /** Reads a row that starts with {@link #CLAIMED_STATE}. */
  public static TimerState state(
      ResultSet row, Dialect dialect, Status status, @Nullable Holder holder) throws SQLException {
    return new TimerState(
        status,
        dialect.readTime(row, 2),
        row.getInt(3),
        row.getInt(4),
        dialect.readTimeOrNull(row, 5),
        row.getString(6),
        row.getString(7),
        dialect.readTimeOrNull(row, 8),
        dialect.readTimeOrNull(row, 9),
        dialect.readTimeOrNull(row, 10),
        row.getBoolean(11),
        holder);
  }

  /** A list of parameters in brackets. */
  public static String parameters(int count) {
    return "(" + String.join(", ", Collections.nCopies(count, "?")) + ")";
  }

  /**
   * A row that a transaction inserts for its lock, and deletes again. No timer's payload is empty.
   */
  static Arming standIn(TimerId id) {
    return new Arming(id, Instant.EPOCH, new byte[0], null);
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
}
