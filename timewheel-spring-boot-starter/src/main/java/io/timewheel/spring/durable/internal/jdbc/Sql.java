package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.internal.Arming;
import io.timewheel.spring.durable.internal.TimerId;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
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
final class Sql {
  private static final SQLExceptionTranslator TRANSLATOR = new SQLExceptionSubclassTranslator();

  /** Neither of the drivers gives this error the SQL state of a serialization failure. */
  private static final int MARIADB_CHANGED_SINCE_SNAPSHOT = 1020;

  final Dialect dialect;
  final Connection connection;
  private final SetUp setUp;
  private final Consumer<TimerId> onWrite;

  /** Adjusts a statement before it runs. */
  interface SetUp {
    void apply(PreparedStatement statement) throws SQLException;
  }

  /** Something done through JDBC. */
  interface Call<T> {
    T call() throws SQLException;
  }

  Sql(Connection connection, Dialect dialect, SetUp setUp) {
    this(connection, dialect, setUp, id -> {});
  }

  /** {@code onWrite} is told of the timers among the arguments of each statement that writes. */
  Sql(Connection connection, Dialect dialect, SetUp setUp, Consumer<TimerId> onWrite) {
    this.onWrite = onWrite;
    this.connection = connection;
    this.dialect = dialect;
    this.setUp = setUp;
  }

  /** Turns a failure into one of Spring's exceptions, which names the statement or step. */
  static <T> T translating(String what, Call<T> call) {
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
  void allOrNothing(Runnable statements) {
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

  /** The level of the connection's transaction. If it auto-commits, there is none. */
  int isolation() {
    return translating(
        "isolation level",
        () ->
            connection.getAutoCommit()
                ? Connection.TRANSACTION_NONE
                : connection.getTransactionIsolation());
  }

  void execute(String text) {
    translating(
        text,
        () -> {
          try (Statement statement = connection.createStatement()) {
            return statement.execute(text);
          }
        });
  }

  int update(String text, @Nullable Object... arguments) {
    return translating(
        text,
        () -> {
          try (PreparedStatement statement = connection.prepareStatement(text)) {
            prepare(statement, text, arguments);
            int changed = statement.executeUpdate();
            reportWrites(arguments);
            return changed;
          }
        });
  }

  /** Runs one statement for each set of arguments, as a batch. */
  void updateAll(String text, List<@Nullable Object[]> batch) {
    translating(
        text,
        () -> {
          try (PreparedStatement statement = connection.prepareStatement(text)) {
            for (@Nullable Object[] arguments : batch) {
              prepare(statement, text, arguments);
              statement.addBatch();
              reportWrites(arguments);
            }
            return statement.executeBatch();
          }
        });
  }

  <T> List<T> query(String text, RowMapper<T> mapper, @Nullable Object... arguments) {
    return translating(
        text,
        () -> {
          try (PreparedStatement statement = connection.prepareStatement(text)) {
            prepare(statement, text, arguments);
            try (ResultSet rows = statement.executeQuery()) {
              return new RowMapperResultSetExtractor<>(mapper).extractData(rows);
            }
          }
        });
  }

  private void prepare(PreparedStatement statement, String text, @Nullable Object[] arguments)
      throws SQLException {
    dialect.setUp(statement, text);
    setUp.apply(statement);
    int index = 1;
    for (Object argument : arguments) {
      for (Object value : values(argument)) {
        statement.setObject(index++, value);
      }
    }
  }

  private void reportWrites(@Nullable Object[] arguments) {
    for (Object argument : arguments) {
      if (argument instanceof Arming timer) {
        onWrite.accept(timer.id());
      } else if (argument instanceof TimerId id) {
        onWrite.accept(id);
      } else if (argument instanceof Keys keys) {
        keys.keys().forEach(key -> onWrite.accept(new TimerId(keys.name(), key)));
      }
    }
  }

  private List<@Nullable Object> values(@Nullable Object argument) {
    if (argument instanceof Arming timer) {
      return Arrays.asList(
          dialect.keyValue(timer.id().key()),
          timer.id().name(),
          dialect.timeValue(timer.dueAt()),
          timer.payload(),
          timer.traceContext());
    }
    if (argument instanceof TimerId id) {
      return List.of(dialect.keyValue(id.key()), id.name());
    }
    if (argument instanceof Keys keys) {
      return Stream.concat(keys.keys().stream().map(dialect::keyValue), Stream.of(keys.name()))
          .toList();
    }
    return Collections.singletonList(
        argument instanceof Instant time
            ? dialect.timeValue(time.truncatedTo(ChronoUnit.MICROS))
            : argument);
  }
}
