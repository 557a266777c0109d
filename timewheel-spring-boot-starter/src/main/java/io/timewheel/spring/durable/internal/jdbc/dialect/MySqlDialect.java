package io.timewheel.spring.durable.internal.jdbc.dialect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.timewheel.spring.durable.internal.model.Arming;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerState;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.BadSqlGrammarException;

/**
 * MySQL and MariaDB, with either driver.
 *
 * <p>Under their default isolation, a statement that locks a range or a missing row locks the gap
 * too, and two transactions that then insert into it deadlock. So everything that runs in a
 * caller's transaction locks only rows that exist, by their primary key.
 */
final class MySqlDialect implements Dialect {
  /** MariaDB's and MySQL's answers to {@code NOWAIT}. */
  private static final Set<Integer> LOCKED = Set.of(1205, 3572);

  /** Those that the pool's connections start with. */
  private final Map<String, String> settings = new HashMap<>();

  MySqlDialect(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet rows =
            statement.executeQuery(
                "show variables where variable_name in ('wait_timeout', 'net_write_timeout', 'innodb_snapshot_isolation', 'wsrep_on')")) {
      while (rows.next()) {
        settings.put(rows.getString(1), rows.getString(2));
      }
    }
  }

  @Override
  public String scriptSuffix() {
    return "mysql";
  }

  @Override
  public void put(Sql sql, Arming timer) {
    putAll(sql, List.of(timer));
  }

  /** MySQL deprecates {@code values()}, but MariaDB does not have what replaces it. */
  @Override
  public void putAll(Sql sql, List<Arming> timers) {
    sql.update(
        Tables.INSERT_INTO
            + " values "
            + String.join(", ", Collections.nCopies(timers.size(), Tables.ROW))
            + " on duplicate key update due_at = values(due_at), payload = "
            + Tables.payloadUnlessOfSeries("values(payload)", "'null'")
            + ", trace_context = values(trace_context), "
            + Tables.MOVE,
        timers.toArray());
  }

  @Override
  public boolean insertIfAbsent(Sql sql, Arming timer) {
    if (lock(sql, timer.id()) == null) {
      return sql.update(Tables.INSERT, timer) > 0;
    }
    if ("ON".equals(settings.get("wsrep_on"))) {
      // Galera's other nodes know nothing of the lock. Only a change conflicts with their claim.
      for (int step : new int[] {1, -1}) {
        sql.update(
            "update " + Tables.TIMERS + " set crashes = crashes + ?" + Tables.BY_ID,
            step,
            timer.id());
      }
    }
    return false;
  }

  @Override
  public String afterTimeAndKey() {
    return "(due_at > ? or due_at = ? and timer_key > ?)";
  }

  /** Makes sure that there is a row to lock. The stand-in is told by its empty payload. */
  @Override
  public @Nullable TimerState lock(Sql sql, TimerId id) {
    sql.update(Tables.INSERT + " on duplicate key update attempts = attempts", Tables.standIn(id));
    List<TimerState> found =
        sql.query(
            "select "
                + Tables.STATE
                + " from "
                + Tables.TIMERS
                + Tables.BY_ID
                + " and length(payload) > 0 for update",
            (row, index) -> Tables.state(row, this),
            id);
    if (found.isEmpty()) {
      sql.update("delete from " + Tables.TIMERS + Tables.BY_ID, id);
      return null;
    }
    return found.get(0);
  }

  @Override
  public boolean putsInOneStatement(int isolation) {
    return true;
  }

  @Override
  public boolean locksGaps() {
    return true;
  }

  @Override
  public boolean refusesChangedRows() {
    return "ON".equals(settings.get("innodb_snapshot_isolation"));
  }

  /** The time is kept by {@link #limitWait}. */
  @Override
  public void awaitLock(Sql sql, TimerId id) {
    sql.query(Tables.LOCK, (row, index) -> true, id);
  }

  @Override
  public boolean isLockedWithNoLimit(Sql sql, Clause query) {
    try {
      sql.query(query.text() + " for update nowait", (row, index) -> true, query);
      return false;
    } catch (DataAccessException failure) {
      if (failure.getCause() instanceof SQLException cause
          && LOCKED.contains(cause.getErrorCode())) {
        return true;
      }
      throw failure;
    }
  }

  /** A scan of a small table would wait for rows that are none of its business. */
  @Override
  public String timersByKey() {
    return Tables.TIMERS + " force index (primary)";
  }

  @Override
  public String timersByStatus() {
    return Tables.TIMERS + " force index (timewheel_timers_queues)";
  }

  /** Only this form of the statement takes an index hint. */
  @Override
  public String deleteByKey() {
    return "delete " + Tables.TIMERS + " from " + timersByKey();
  }

  /** A number, because TIMESTAMP ends in 2038 and drivers shift a DATETIME between time zones. */
  @Override
  public Object timeValue(Instant time) {
    return Tables.micros(time);
  }

  @Override
  public @Nullable Instant readTimeOrNull(ResultSet row, int column) throws SQLException {
    long micros = row.getLong(column);
    return row.wasNull() ? null : Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
  }

  @Override
  public String currentTime() {
    return "unix_timestamp() * 1000000";
  }

  /** Bytes, because no collation that both servers have tells "a" from "a ". */
  @Override
  public Object keyValue(String key) {
    return key.getBytes(UTF_8);
  }

  @Override
  public String readKey(ResultSet row, int column) throws SQLException {
    return new String(row.getBytes(column), UTF_8);
  }

  /** An application's own statement on the table can lock a gap, which cannot be skipped. */
  @Override
  public void limitWait(PreparedStatement statement) throws SQLException {
    statement.setQueryTimeout(MAX_WAIT_SECONDS);
  }

  /** These servers have no timeout for one transaction. */
  @Override
  public void enterSession(Sql sql, int poolIsolation) throws SQLException {
    Dialect.super.enterSession(sql, poolIsolation);
    setTimeouts(sql, MAX_IDLE_SECONDS, MAX_IDLE_SECONDS);
  }

  @Override
  public void leaveSession(Sql sql, int poolIsolation) throws SQLException {
    setTimeouts(sql, setting("wait_timeout"), setting("net_write_timeout"));
    Dialect.super.leaveSession(sql, poolIsolation);
  }

  @Override
  public void checkUsable(Sql sql) {
    try {
      sql.execute("select id from " + Tables.INSTANCES + " where 1 = 0 for update skip locked");
    } catch (BadSqlGrammarException refused) {
      throw new IllegalStateException(
          "Durable timers need SELECT ... FOR UPDATE SKIP LOCKED, and so MySQL 8 or MariaDB 10.6 and the right to update: "
              + refused.getMostSpecificCause().getMessage(),
          refused);
    }
  }

  private long setting(String name) {
    return Long.parseLong(requireNonNull(settings.get(name)));
  }

  private static void setTimeouts(Sql sql, long idleSeconds, long writeSeconds) {
    sql.execute(
        "set session wait_timeout = " + idleSeconds + ", net_write_timeout = " + writeSeconds);
  }
}
