package io.timewheel.spring.durable.internal.jdbc.dialect;

import io.timewheel.spring.durable.internal.model.Arming;
import io.timewheel.spring.durable.internal.model.TimerId;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.core.RowMapperResultSetExtractor;
import org.springframework.jdbc.support.SQLExceptionSubclassTranslator;
import org.springframework.jdbc.support.SQLExceptionTranslator;

/**
 * Runs statements on one connection. An argument that is a {@link TimerId} or {@link Keys} fills
 * several parameters: the keys, and then the name. An {@link Arming} fills those, the time, the
 * payload and the trace context.
 */
public final class Sql {
  private static final SQLExceptionTranslator TRANSLATOR = new SQLExceptionSubclassTranslator();

  /** Neither of the drivers gives this error the SQL state of a serialization failure. */
  private static final int MARIADB_CHANGED_SINCE_SNAPSHOT = 1020;

  public final Dialect dialect;
  final Connection connection;
  private final TablePrefix prefix;
  private final SetUp setUp;

  /** Statements that are yet to be sent. */
  private List<String> held = List.of();

  /** Adjusts a statement before it runs. */
  public interface SetUp {
    /** Is called before the parameters are set. */
    void apply(PreparedStatement statement) throws SQLException;
  }

  /** Something done through JDBC. */
  public interface Call<T> {
    /** Does it. */
    T call() throws SQLException;
  }

  private interface Reader<T> {
    T read(PreparedStatement executed) throws SQLException;
  }

  /** The connection stays the caller's to close. */
  public Sql(Connection connection, Dialect dialect, TablePrefix prefix, SetUp setUp) {
    this.connection = connection;
    this.dialect = dialect;
    this.prefix = prefix;
    this.setUp = setUp;
  }

  /** Turns a failure into one of Spring's exceptions, which names the statement or step. */
  public static <T> T translating(String what, Call<T> call) {
    try {
      return call.call();
    } catch (SQLException failure) {
      if (failure.getErrorCode() == MARIADB_CHANGED_SINCE_SNAPSHOT) {
        throw new ConcurrencyFailureException(
            "A durable timer has changed since this transaction first read", failure);
      }
      DataAccessException translated = TRANSLATOR.translate("Durable timers", what, failure);
      throw translated != null
          ? translated
          : new UncategorizedSQLException("Durable timers", what, failure);
    }
  }

  /** Undoes the statements if one fails, even if the transaction around them is then committed. */
  public void allOrNothing(Runnable statements) {
    sendHeld();
    translating(
        "savepoint",
        () -> {
          Savepoint before = connection.setSavepoint();
          try {
            statements.run();
          } catch (RuntimeException failure) {
            try {
              connection.rollback(before);
            } catch (SQLException alreadyRolledBack) {
              failure.addSuppressed(alreadyRolledBack);
            }
            throw failure;
          }
          connection.releaseSavepoint(before);
          return true;
        });
  }

  /** Runs a statement with no parameters. */
  public void execute(String text) {
    sendHeld();
    String full = prefix.applyTo(text);
    translating(
        full,
        () -> {
          try (Statement statement = connection.createStatement()) {
            return statement.execute(full);
          }
        });
  }

  /** Returns the number of rows that it has changed. */
  public int update(String text, @Nullable Object... arguments) {
    return run(text, arguments, Statement::getUpdateCount);
  }

  /** Maps each row of a statement's result. */
  public <T> List<T> query(String text, RowMapper<T> mapper, @Nullable Object... arguments) {
    return run(
        text,
        arguments,
        statement -> {
          try (ResultSet rows = statement.getResultSet()) {
            return new RowMapperResultSetExtractor<>(mapper).extractData(rows);
          }
        });
  }

  /** Runs one statement for each set of arguments, as a batch. */
  public void updateAll(String text, List<@Nullable Object[]> batch) {
    if (batch.isEmpty()) {
      return;
    }
    sendHeld();
    String full = prefix.applyTo(text);
    translating(
        full,
        () -> {
          try (PreparedStatement statement = connection.prepareStatement(full)) {
            for (@Nullable Object[] arguments : batch) {
              prepare(statement, text, arguments);
              statement.addBatch();
            }
            return statement.executeBatch();
          }
        });
  }

  /** Sends statements in the round trip of the next one. The driver must allow that. */
  void sendWithNext(List<String> statements) {
    held = Stream.concat(held.stream(), statements.stream()).toList();
  }

  /** The level of the connection's transaction. If it auto-commits, there is none. */
  int isolation() {
    return translating(
        "isolation level",
        () ->
            connection.getAutoCommit()
                ? Connection.TRANSACTION_NONE
                : connection.getTransactionIsolation());
  }

  private void sendHeld() {
    if (!held.isEmpty()) {
      String text = String.join("; ", held);
      held = List.of();
      execute(text);
    }
  }

  private <T> T run(String text, @Nullable Object[] arguments, Reader<T> reader) {
    List<String> before = held;
    held = List.of();
    String own = prefix.applyTo(text);
    return translating(
        own,
        () -> {
          String full = before.isEmpty() ? own : String.join("; ", before) + "; " + own;
          try (PreparedStatement statement = connection.prepareStatement(full)) {
            prepare(statement, text, arguments);
            statement.execute();
            for (int skipped = 0; skipped < before.size(); skipped++) {
              statement.getMoreResults();
            }
            return reader.read(statement);
          }
        });
  }

  private void prepare(PreparedStatement statement, String text, @Nullable Object[] arguments)
      throws SQLException {
    dialect.setUp(statement, text);
    setUp.apply(statement);
    List<@Nullable Object> values = new ArrayList<>();
    for (Object argument : arguments) {
      addValues(argument, values);
    }
    for (int i = 0; i < values.size(); i++) {
      statement.setObject(i + 1, values.get(i));
    }
  }

  private void addValues(@Nullable Object argument, List<@Nullable Object> values) {
    if (argument instanceof Arming timer) {
      addValues(timer.id(), values);
      values.add(dialect.timeValue(timer.dueAt()));
      values.add(timer.payload());
      values.add(timer.traceContext());
    } else if (argument instanceof TimerId id) {
      values.add(dialect.keyValue(id.key()));
      values.add(id.name());
    } else if (argument instanceof Keys keys) {
      keys.keys().forEach(key -> values.add(dialect.keyValue(key)));
      values.add(keys.name());
    } else if (argument instanceof Clause clause) {
      clause.arguments().forEach(inner -> addValues(inner, values));
    } else {
      values.add(
          argument instanceof Instant time
              ? dialect.timeValue(time.truncatedTo(ChronoUnit.MICROS))
              : argument);
    }
  }
}
