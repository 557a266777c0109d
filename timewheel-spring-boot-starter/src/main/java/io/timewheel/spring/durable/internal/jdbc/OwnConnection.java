package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * A connection that is in no caller's transaction. Whatever the pool's defaults are, it commits
 * each statement and its transactions read committed data. Closing it restores the defaults.
 */
public final class OwnConnection implements AutoCloseable {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  /** Short enough to replace a dead connection before other instances take this one for dead. */
  private static final Duration MAX_SILENCE = Duration.ofSeconds(10);

  private static final int VALIDATION_SECONDS = 2;
  private static final String READ_ONLY_STATE = "25006";
  private static final Set<Integer> MYSQL_READ_ONLY = Set.of(1290, 1836);

  public final Connection jdbc;
  private final Database database;
  private final boolean borrowed;
  private final boolean autoCommitted;
  private Sql.SetUp setUp = statement -> {};
  private @Nullable Integer formerTimeoutMillis;
  private boolean inSession;
  private boolean begun;
  private boolean serverIsReadOnly;

  private OwnConnection(Connection jdbc, Database database, boolean borrowed) throws SQLException {
    this.jdbc = jdbc;
    this.database = database;
    this.borrowed = borrowed;
    this.autoCommitted = jdbc.getAutoCommit();
  }

  /** Takes charge of a connection. If it is {@code borrowed} for this, it is closed in the end. */
  public static OwnConnection adopt(Connection jdbc, Database database, boolean borrowed)
      throws SQLException {
    try {
      jdbc.getMetaData(); // A lazy proxy now has to choose its database, and wait for its pool.
      OwnConnection own = new OwnConnection(jdbc, database, borrowed);
      if (!own.autoCommitted) {
        jdbc.setAutoCommit(true);
      }
      return own;
    } catch (SQLException | RuntimeException failure) {
      if (borrowed) {
        JdbcUtils.closeConnection(jdbc);
      }
      throw failure;
    }
  }

  /** For statements outside {@link #run} and {@link #inTransaction}. */
  public Sql sql() {
    return database.sql(jdbc, setUp);
  }

  /**
   * Keeps statements from waiting long for a lock, where the database might make them, and breaks
   * the connection if the database stays silent.
   */
  public void limitWaits() {
    setUp = database.dialect()::limitWait;
    failAfter(MAX_SILENCE);
  }

  /** Breaks the connection if the database stays silent for this long. */
  public void failAfter(Duration silence) {
    formerTimeoutMillis =
        Sql.translating(
            "network timeout",
            () -> {
              int former = jdbc.getNetworkTimeout();
              jdbc.setNetworkTimeout(Runnable::run, (int) silence.toMillis());
              return former;
            });
  }

  /** Runs the work with no transaction around it. */
  public <T> T run(Function<Sql, T> work) {
    try {
      return work.apply(sql());
    } catch (DataAccessException failure) {
      serverIsReadOnly |=
          failure.getCause() instanceof SQLException cause
              && (READ_ONLY_STATE.equals(cause.getSQLState())
                  || MYSQL_READ_ONLY.contains(cause.getErrorCode()));
      throw failure;
    }
  }

  /** Commits everything that the work does on this connection, or nothing. */
  public <T> T inTransaction(Function<Sql, T> work) {
    return run(sql -> Sql.translating("transaction", () -> commit(sql, work)));
  }

  /** Begins the transaction that the next {@link #inTransaction} goes on with and commits. */
  public void begin(Consumer<Sql> firstStep) {
    run(
        sql ->
            Sql.translating(
                "transaction",
                () -> {
                  start(sql);
                  firstStep.accept(sql);
                  return true;
                }));
  }

  /** Whether it can be used again after a failure. */
  public boolean isSound() {
    try {
      return jdbc.getAutoCommit() && jdbc.isValid(VALIDATION_SECONDS);
    } catch (SQLException broken) {
      return false;
    }
  }

  @Override
  public void close() {
    try {
      if (borrowed && serverIsReadOnly) {
        discard();
      }
      if (begun) {
        rollBack();
      }
      if (inSession) {
        database.dialect().leaveSession(sql(), database.isolation());
      }
      if (formerTimeoutMillis != null) {
        jdbc.setNetworkTimeout(Runnable::run, formerTimeoutMillis);
      }
      if (!autoCommitted) {
        jdbc.setAutoCommit(false);
      }
    } catch (SQLException | DataAccessException broken) {
      logger.debug("Cannot restore the settings of a connection", broken);
    } finally {
      if (borrowed) {
        JdbcUtils.closeConnection(jdbc);
      }
    }
  }

  private void start(Sql sql) throws SQLException {
    if (!inSession) {
      inSession = true;
      database.dialect().enterSession(sql, database.isolation());
    }
    jdbc.setAutoCommit(false);
    begun = true;
    database.dialect().begin(sql);
  }

  private <T> T commit(Sql sql, Function<Sql, T> work) throws SQLException {
    if (!begun) {
      start(sql);
    }
    try {
      T result = work.apply(sql);
      jdbc.commit();
      begun = false;
      jdbc.setAutoCommit(true);
      return result;
    } catch (SQLException | RuntimeException | Error failure) {
      try {
        rollBack();
      } catch (SQLException broken) {
        failure.addSuppressed(broken);
      }
      throw failure;
    }
  }

  /**
   * After a fail-over, a pool takes its connections to the old primary for healthy, and would hand
   * this one out again. It drops one that it has seen fail.
   */
  private void discard() throws SQLException {
    jdbc.abort(Runnable::run);
    sql().execute("select 1");
  }

  private void rollBack() throws SQLException {
    begun = false;
    jdbc.rollback();
    jdbc.setAutoCommit(true);
  }
}
