package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.internal.Arming;
import io.timewheel.spring.durable.internal.TimerId;
import io.timewheel.spring.durable.internal.TimerState;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;

/** What sets one database apart. The defaults are standard SQL. */
interface Dialect {
  /** Finds the dialect of a connection, or throws if the database is not supported. */
  static Dialect of(Connection connection) throws SQLException {
    DatabaseMetaData database = connection.getMetaData();
    String product = database.getDatabaseProductName();
    return switch (product) {
      case "PostgreSQL" -> new PostgresDialect(connection);
      case "MySQL", "MariaDB" -> new MySqlDialect();
      case "H2" -> new H2Dialect(database.getURL());
      default ->
          throw new IllegalStateException(
              "Durable timers need PostgreSQL, MySQL, MariaDB or H2, but the database is "
                  + product);
    };
  }

  /** The last part of its scripts' names. */
  String scriptSuffix();

  /** Inserts a timer or moves the stored one, without failing if another transaction inserts it. */
  void put(Sql sql, Arming timer);

  /** The same for timers of one name and trace, with different keys. */
  default void putAll(Sql sql, List<Arming> timers) {
    timers.forEach(timer -> put(sql, timer));
  }

  /** Inserts a timer, or returns false if there is one. The transaction can go on either way. */
  boolean insertIfAbsent(Sql sql, Arming timer);

  /**
   * Locks a timer, and returns its latest state, or null if there is none.
   *
   * @throws ConcurrencyFailureException if it has been changed or added since the transaction's
   *     snapshot
   */
  default @Nullable TimerState lock(Sql sql, TimerId id) {
    List<TimerState> found =
        sql.query(
            Tables.SELECT_STATE + " from " + Tables.TIMERS + Tables.BY_ID + " for update",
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

  /** Whether a {@code SERIALIZABLE} transaction locks what it only reads. */
  default boolean locksSerializableReads() {
    return false;
  }

  /** Makes the parked timers of a name due, and returns their number. */
  default int retryAll(Sql sql, Supplier<RangeReads> reads, String name, Instant dueAt) {
    return sql.update("update " + Tables.TIMERS + Tables.REVIVE + Tables.PARKED, dueAt, name);
  }

  /** Deletes plain finished timers if one statement can, and returns their keys. */
  default List<String> deleteIfPlain(Sql sql, String instance, Keys keys) {
    return List.of();
  }

  /** Keeps the rest of a transaction of our own from reading the whole table. */
  default void keepToIndexes(Sql sql) {}

  /** The table of timers, for a statement that gives keys. */
  default String timersByKey() {
    return Tables.TIMERS;
  }

  /** The table of timers, for a statement that gives a status. */
  default String timersByStatus() {
    return Tables.TIMERS;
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

  /** The text of a failure, less any character that the database would refuse. */
  default @Nullable String storable(@Nullable String text) {
    return text;
  }

  /** The start of a statement that deletes timers by key. */
  default String deleteByKey() {
    return "delete from " + Tables.TIMERS;
  }

  /** The parameter for a time in whole microseconds. */
  default Object timeValue(Instant time) {
    return time.atOffset(ZoneOffset.UTC);
  }

  default Instant readTime(ResultSet row, int column) throws SQLException {
    return row.getObject(column, OffsetDateTime.class).toInstant();
  }

  default Object keyValue(String key) {
    return key;
  }

  default String readKey(ResultSet row, int column) throws SQLException {
    return row.getString(column);
  }

  /** Adjusts every statement before it runs. */
  default void setUp(PreparedStatement statement, String text) throws SQLException {}

  /** Adjusts a statement that heartbeats may be waiting behind. */
  default void limitWait(PreparedStatement statement) throws SQLException {}

  /** Whether a commit is lost if the process dies before {@link #afterCommit} has run. */
  default boolean writesLate() {
    return false;
  }

  /** Runs just after the commit of something that must survive a crash. */
  default void afterCommit(Sql sql) {}

  /** Throws, with advice, if the database or its user lacks something other than the tables. */
  default void checkUsable(Sql sql) {}

  /**
   * Runs the script that creates the tables, which other instances may be running too. By default
   * that is safe as it is, since each statement makes a whole table unless it exists.
   */
  default void create(OwnConnection connection, Runnable script) {
    script.run();
  }

  /** Runs the script that upgrades the tables, while any other instance waits for its turn. */
  default void upgrade(OwnConnection connection, Database database, Runnable script) {
    throw new IllegalStateException("Stored format 1 is not defined for this database");
  }
}
