package io.timewheel.spring.durable;

import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DuplicateKeyException;

/**
 * What callers do to the engine's table. The engine's own client cannot serve: it throws on a
 * missing or claimed row, and an insert that loses a race aborts a PostgreSQL transaction.
 *
 * <p>A claimed row keeps its {@code version} until its run is over, so heartbeats go on and no
 * other instance can take it. A move or cancel meanwhile is noted in {@code state}, and carried out
 * by {@link Claims}. Versions start at random, so that a key's earlier life cannot be mistaken for
 * its present one.
 */
final class TimerTable {
  static final String NAME = "timewheel_timers";

  /** The engine's one task. It names the stored format. */
  static final String TASK = "timewheel-v1";

  /** Where parked timers wait, out of the engine's reach. */
  static final Instant END_OF_TIME = Instant.parse("9999-01-01T00:00:00Z");

  /** How often to go round when a row changes between two statements and neither finds it. */
  static final int MAX_RACES = 10;

  static final String UPDATE = "update " + NAME + " set ";
  static final String DELETE = "delete from " + NAME;
  static final String BY_ID = " where task_name = '" + TASK + "' and task_instance = ?";

  private static final String PARKED = " where state = 'parked' and left(task_instance, ?) = ?";
  private static final String FRESH =
      "execution_time = ?, consecutive_failures = 0, last_failure = null";
  private static final String REVIVE = UPDATE + FRESH + ", state = 'armed', version = version + 1";
  private static final String MOVE =
      UPDATE
          + FRESH
          + ", task_data = ?, state = case when picked then 'moved' else 'armed' end,"
          + " version = case when picked then version else version + 1 end"
          + BY_ID;
  private static final String INSERT =
      "insert into "
          + NAME
          + " (task_name, task_instance, task_data, execution_time, picked, consecutive_failures, version, state)"
          + " values ('"
          + TASK
          + "', ?, ?, ?, false, 0, ?, 'armed')";

  final Database database;
  private final Sql sql;

  TimerTable(Sql sql, Database database) {
    this.sql = sql;
    this.database = database;
  }

  void put(TimerId id, Instant dueAt, byte[] payload) {
    for (int race = 0; race < MAX_RACES; race++) {
      if (sql.changes(MOVE, dueAt, payload, id.stored()) || insert(id, dueAt, payload)) {
        return;
      }
    }
    throw contended(id);
  }

  boolean cancel(TimerId id) {
    for (int race = 0; race < MAX_RACES; race++) {
      if (sql.changes(DELETE + BY_ID + " and not picked", id.stored())) {
        return true;
      }
      if (sql.changes(UPDATE + "state = 'cancelled'" + BY_ID + " and picked", id.stored())
          || sql.jdbc.queryForList("select version from " + NAME + BY_ID, id.stored()).isEmpty()) {
        return false;
      }
    }
    throw contended(id);
  }

  boolean retry(TimerId id, Instant now) {
    return sql.changes(REVIVE + BY_ID + " and state = 'parked'", now, id.stored());
  }

  int retryAll(String name, Instant now) {
    return sql.update(REVIVE + PARKED, now, name.length() + 1, name + ":");
  }

  List<String> parked(String name, int limit) {
    return sql.jdbc.query(
        "select task_instance from " + NAME + PARKED + " order by task_instance limit ?",
        (row, index) -> TimerId.parse(row.getString(1)).key(),
        name.length() + 1,
        name + ":",
        limit);
  }

  DurableTimers.Counts counts(Instant now) {
    return sql.jdbc
        .query(
            "select count(*) filter (where state <> 'parked'), count(*) filter (where not picked and execution_time <= ?),"
                + " count(*) filter (where state = 'parked') from "
                + NAME,
            (row, index) ->
                new DurableTimers.Counts(row.getLong(1), row.getLong(2), row.getLong(3)),
            Sql.utc(now))
        .get(0);
  }

  /** The earliest due times up to a horizon. Reads no payload. */
  List<Instant> dueBy(Instant horizon, int limit) {
    return sql.jdbc.query(
        "select execution_time from "
            + NAME
            + " where picked = false and execution_time <= ? order by picked, execution_time limit ?",
        (row, index) -> row.getObject(1, OffsetDateTime.class).toInstant(),
        Sql.utc(horizon),
        limit);
  }

  private boolean insert(TimerId id, Instant dueAt, byte[] payload) {
    long version = ThreadLocalRandom.current().nextLong(1L << 62);
    try {
      return sql.changes(INSERT + database.unlessPresent, id.stored(), payload, dueAt, version);
    } catch (DuplicateKeyException lostTheRace) {
      return false; // H2 lets the transaction go on.
    }
  }

  private static ConcurrencyFailureException contended(TimerId id) {
    return new ConcurrencyFailureException(
        "Other transactions keep changing a durable timer of " + id.name());
  }
}
