package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.internal.Status;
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

  /** Takes a key, a name, a time and a payload. */
  static final String INSERT =
      "insert into "
          + TIMERS
          + " (timer_key, name, due_at, payload, status) values (?, ?, ?, ?, 'waiting')";

  /**
   * What scheduling does to a stored timer, besides setting its time and payload. A claimed one
   * keeps its crashes, or a handler that schedules its own key and then kills the JVM would never
   * be parked.
   */
  static final String MOVE =
      "attempts = 0, status = case when "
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

  static String text(Status status) {
    return status.name().toLowerCase(Locale.ROOT);
  }

  static Status status(String text) {
    return Status.valueOf(text.toUpperCase(Locale.ROOT));
  }

  /** A list of parameters in brackets. */
  static String parameters(int count) {
    return "(" + String.join(", ", Collections.nCopies(count, "?")) + ")";
  }
}
