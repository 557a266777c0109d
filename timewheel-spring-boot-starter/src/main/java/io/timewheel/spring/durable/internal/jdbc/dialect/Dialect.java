package io.timewheel.spring.durable.internal.jdbc.dialect;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.durable.internal.model.Arming;
import io.timewheel.spring.durable.internal.model.Claim;
import io.timewheel.spring.durable.internal.model.Holder;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.TimerState;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.RowMapper;

/** What sets one database apart. The defaults are standard SQL. */
public interface Dialect {
  /**
   * The server ends a transaction of ours that has been idle for this long, so a host that vanishes
   * in the middle of one does not keep its locks.
   */
  int MAX_IDLE_SECONDS = 10;

  /** The longest that delivery waits for a lock. */
  int MAX_WAIT_SECONDS = 3;

  /** How often to go round when a row comes and goes between two statements. */
  int MAX_RACES = 10;

  /** A longer union takes more time for each of its parts. */
  int NAMES_IN_A_UNION = 50;

  /** Finds the dialect of a connection, or throws if the database is not supported. */
  static Dialect of(Connection connection) throws SQLException {
    DatabaseMetaData database = connection.getMetaData();
    String product = database.getDatabaseProductName();
    return switch (product) {
      case "PostgreSQL" -> new PostgresDialect(connection);
      case "MySQL", "MariaDB" -> new MySqlDialect(connection);
      case "H2" -> new H2Dialect(database.getURL());
      default ->
          throw new IllegalStateException(
              "Durable timers need PostgreSQL, MySQL, MariaDB or H2, but the database is "
                  + product);
    };
  }

  // Writing timers

  /** Inserts a timer or moves the stored one, without failing if another transaction inserts it. */
  void put(Sql sql, Arming timer);

  /** Whether {@link #put} needs no transaction around it, at the pool's isolation level. */
  default boolean putsInOneStatement(int isolation) {
    return false;
  }

  /** The same for timers of one name and trace, with different keys. */
  default void putAll(Sql sql, List<Arming> timers) {
    timers.forEach(timer -> put(sql, timer));
  }

  /** Inserts a timer, or returns false if there is one. The transaction can go on either way. */
  default boolean insertIfAbsent(Sql sql, Arming timer) {
    return insertUnlessTaken(sql, Tables.INSERT, timer);
  }

  /** The same for any row. */
  default boolean insertUnlessTaken(Sql sql, String insert, Object... arguments) {
    try {
      return sql.update(insert, arguments) > 0;
    } catch (DuplicateKeyException present) {
      return false;
    }
  }

  /**
   * Locks a timer, and returns its latest state, or null if there is none.
   *
   * @throws ConcurrencyFailureException if it has been changed or added since the transaction's
   *     snapshot
   */
  default @Nullable TimerState lock(Sql sql, TimerId id) {
    List<TimerState> found =
        sql.query(
            "select " + Tables.STATE + " from " + Tables.TIMERS + Tables.BY_ID + " for update",
            (row, index) -> Tables.state(row, this),
            id);
    if (!found.isEmpty()) {
      return found.get(0);
    }
    // No query finds a row that is newer than the snapshot, but an insert runs into it.
    if (sql.isolation() >= Connection.TRANSACTION_REPEATABLE_READ) {
      if (!insertIfAbsent(sql, Tables.standIn(id))) {
        throw new ConcurrencyFailureException(
            "A durable timer of "
                + id.name()
                + " has been added since this transaction first read");
      }
      sql.update("delete from " + Tables.TIMERS + Tables.BY_ID, id);
    }
    return null;
  }

  /** Whether a statement that changes a range of rows also keeps others from adding to it. */
  default boolean locksGaps() {
    return false;
  }

  /**
   * Whether from {@code REPEATABLE READ} up, locking a row that is newer than the snapshot fails.
   */
  default boolean refusesChangedRows() {
    return true;
  }

  // Claiming timers

  /**
   * Queries for the earliest waiting timer of each name, if it is due by the horizon. Each is in
   * brackets or a union of such, and gives the name, the status and the time.
   */
  default List<Clause> waitingHeads(List<String> names, Instant horizon) {
    String head =
        "(select name, status, due_at from "
            + timersByStatus()
            + " where status = 'waiting' and name = ? and due_at <= ?"
            + queueOrder()
            + " limit 1)";
    List<Clause> queries = new ArrayList<>();
    for (int from = 0; from < names.size(); from += NAMES_IN_A_UNION) {
      List<String> some = names.subList(from, Math.min(from + NAMES_IN_A_UNION, names.size()));
      queries.add(
          new Clause(
              String.join(" union all ", Collections.nCopies(some.size(), head)),
              some.stream().<Object>flatMap(name -> Stream.of(name, horizon)).toList()));
    }
    return queries;
  }

  /**
   * Changes the timers that a selection finds and can lock, and returns them.
   *
   * @param selection a condition on the queues, with its order and limit
   */
  default List<Claim> claim(
      Sql sql, Clause change, Clause selection, String columns, RowMapper<Claim> mapper) {
    List<Claim> claims =
        sql.query(
            "select "
                + columns
                + " from "
                + timersByStatus()
                + selection.text()
                + " for update skip locked",
            mapper,
            selection);
    for (Keys keys : Keys.of(claims.stream().map(Claim::id).toList())) {
      sql.update("update " + timersByKey() + change.text() + keys.where(), change, keys);
    }
    return claims;
  }

  /** Deletes plain finished timers if one statement can, and returns them. */
  default List<TimerId> deleteIfPlain(Sql sql, List<Map.Entry<TimerId, Holder>> claims) {
    return List.of();
  }

  /** Locks a timer if there is one, and throws if that takes over {@link #MAX_WAIT_SECONDS}. */
  void awaitLock(Sql sql, TimerId id);

  /**
   * Whether a query's row is locked, if the server would let a vanished host keep it so. This does
   * not wait.
   */
  default boolean isLockedWithNoLimit(Sql sql, Clause query) {
    return false;
  }

  // Pieces of statements

  /** The table of timers, for a statement that gives keys. */
  default String timersByKey() {
    return Tables.TIMERS;
  }

  /** The table of timers, for a statement that gives a status. */
  default String timersByStatus() {
    return Tables.TIMERS;
  }

  /** The expression for {@link Holder#address}. */
  default String rowAddress() {
    return "null";
  }

  /** The order by due time within one queue, written so that the index gives it with no sort. */
  default String queueOrder() {
    return " order by due_at";
  }

  /**
   * The condition that a timer follows another in that order and then by key. Takes a time twice,
   * and a key.
   */
  default String afterTimeAndKey() {
    return "due_at >= ? and (due_at, timer_key) > (?, ?)";
  }

  /** The start of a statement that deletes timers by key. */
  default String deleteByKey() {
    return "delete from " + Tables.TIMERS;
  }

  /** The database's own time, as {@link #readTime} reads it. */
  default String currentTime() {
    return "current_timestamp";
  }

  // Values

  /** The text of a failure, less any character that the database would refuse. */
  default @Nullable String storable(@Nullable String text) {
    return text;
  }

  /** The parameter for a time in whole microseconds. */
  default Object timeValue(Instant time) {
    return time.atOffset(ZoneOffset.UTC);
  }

  /** Reads a time that may be missing. */
  default @Nullable Instant readTimeOrNull(ResultSet row, int column) throws SQLException {
    OffsetDateTime time = row.getObject(column, OffsetDateTime.class);
    return time == null ? null : time.toInstant();
  }

  /** Reads a time. */
  default Instant readTime(ResultSet row, int column) throws SQLException {
    return requireNonNull(readTimeOrNull(row, column));
  }

  /** The parameter for a key. */
  default Object keyValue(String key) {
    return key;
  }

  /** Reads a key. */
  default String readKey(ResultSet row, int column) throws SQLException {
    return row.getString(column);
  }

  // Statements and transactions

  /** Adjusts every statement before it runs. */
  default void setUp(PreparedStatement statement, String text) throws SQLException {}

  /** Adjusts a statement that heartbeats may be waiting behind. */
  default void limitWait(PreparedStatement statement) throws SQLException {}

  /** Gives a borrowed connection what our transactions need and cannot set for themselves. */
  default void enterSession(Sql sql, int poolIsolation) throws SQLException {
    if (poolIsolation != Connection.TRANSACTION_READ_COMMITTED) {
      sql.connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
    }
  }

  /** Undoes {@link #enterSession}, before the connection goes back. */
  default void leaveSession(Sql sql, int poolIsolation) throws SQLException {
    if (poolIsolation != Connection.TRANSACTION_READ_COMMITTED) {
      sql.connection.setTransactionIsolation(poolIsolation);
    }
  }

  /** Comes first in each transaction of our own. */
  default void begin(Sql sql) {}

  /** Follows {@link #begin} in the transactions of delivery. */
  default void beginDelivery(Sql sql) {}

  /** Comes before the statements that we add at the end of a handler's transaction. */
  default void beginLastStep(Sql sql) {}

  /** Whether a commit is lost if the process dies before {@link #afterCommit} has run. */
  default boolean writesLate() {
    return false;
  }

  /** Runs just after the commit of something that must survive a crash. */
  default void afterCommit(Sql sql) {}

  // Setting up

  /** The last part of its scripts' names. */
  String scriptSuffix();

  /** Throws, with advice, if the database or its user lacks something other than the tables. */
  default void checkUsable(Sql sql) {}

  /**
   * Waits until no other instance is changing the tables, and keeps them out until the transaction
   * ends.
   */
  default void takeTurnToChangeTables(Sql sql) {}

  /** Whether the turn needs a connection of its own, because a change to a table would end it. */
  default boolean holdsTurnApart() {
    return false;
  }
}
