package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.DurableTimers;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * A connection that is in no caller's transaction. Whatever the pool's defaults are, it reads
 * committed data and commits each statement, until it is closed and has them back.
 */
final class OwnConnection implements AutoCloseable {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);
  private static final int VALIDATION_SECONDS = 2;

  final Connection jdbc;
  private final Database database;
  private final Consumer<Connection> release;
  private final boolean autoCommitted;
  private @Nullable Integer formerTimeoutMillis;

  private OwnConnection(Connection jdbc, Database database, Consumer<Connection> release)
      throws SQLException {
    this.jdbc = jdbc;
    this.database = database;
    this.release = release;
    this.autoCommitted = jdbc.getAutoCommit();
  }

  /** Takes charge of a connection, which goes to {@code release} in the end. */
  static OwnConnection adopt(Connection jdbc, Database database, Consumer<Connection> release)
      throws SQLException {
    try {
      OwnConnection own = new OwnConnection(jdbc, database, release);
      if (!own.autoCommitted) {
        jdbc.setAutoCommit(true);
      }
      if (database.isolation() != Connection.TRANSACTION_READ_COMMITTED) {
        jdbc.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
      }
      return own;
    } catch (SQLException | RuntimeException failure) {
      release.accept(jdbc);
      throw failure;
    }
  }

  Sql sql() {
    return sql(statement -> {});
  }

  Sql sql(Sql.SetUp setUp) {
    return new Sql(jdbc, database.dialect(), setUp);
  }

  /** Breaks the connection if the database stays silent for this long. */
  void failAfter(Duration silence) {
    formerTimeoutMillis =
        Sql.translating(
            "network timeout",
            () -> {
              int former = jdbc.getNetworkTimeout();
              jdbc.setNetworkTimeout(Runnable::run, (int) silence.toMillis());
              return former;
            });
  }

  /** Commits everything that the work does on this connection, or nothing. */
  <T> T inTransaction(Function<Sql, T> work) {
    return Sql.translating(
        "transaction",
        () -> {
          jdbc.setAutoCommit(false);
          try {
            T result = work.apply(sql());
            jdbc.commit();
            jdbc.setAutoCommit(true);
            return result;
          } catch (SQLException | RuntimeException | Error failure) {
            rollBack(failure);
            throw failure;
          }
        });
  }

  /** Lets the reads see what other transactions have yet to commit. */
  <T> T readingUncommitted(Supplier<T> reads) {
    return Sql.translating(
        "isolation level",
        () -> {
          jdbc.setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
          try {
            return reads.get();
          } finally {
            jdbc.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
          }
        });
  }

  /** Whether it can be used again after a failure. */
  boolean isSound() {
    try {
      return jdbc.getAutoCommit() && jdbc.isValid(VALIDATION_SECONDS);
    } catch (SQLException broken) {
      return false;
    }
  }

  @Override
  public void close() {
    try {
      if (formerTimeoutMillis != null) {
        jdbc.setNetworkTimeout(Runnable::run, formerTimeoutMillis);
      }
      if (database.isolation() != Connection.TRANSACTION_READ_COMMITTED) {
        jdbc.setTransactionIsolation(database.isolation());
      }
      if (!autoCommitted) {
        jdbc.setAutoCommit(false);
      }
    } catch (SQLException broken) {
      logger.debug("Cannot restore the settings of a connection", broken);
    } finally {
      release.accept(jdbc);
    }
  }

  private void rollBack(Throwable cause) {
    try {
      jdbc.rollback();
      jdbc.setAutoCommit(true);
    } catch (SQLException broken) {
      cause.addSuppressed(broken);
    }
  }
}
