package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.internal.jdbc.dialect.Dialect;
import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import io.timewheel.spring.durable.internal.jdbc.dialect.TablePrefix;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * A supported database, and the state in which its pool hands out connections.
 *
 * @param isolation the pool's default. Asking each connection would cost a round trip
 * @param url tells its connections from those of a replica behind the same data source
 */
public record Database(
    DataSource dataSource,
    Dialect dialect,
    TablePrefix prefix,
    boolean autoCommits,
    int isolation,
    String url) {

  /** Finds out which database a data source leads to. */
  public static Database at(DataSource dataSource, TablePrefix prefix) {
    return forWriting(
        () -> {
          try (Connection connection = dataSource.getConnection()) {
            return new Database(
                dataSource,
                Dialect.of(connection),
                prefix,
                connection.getAutoCommit(),
                connection.getTransactionIsolation(),
                connection.getMetaData().getURL());
          }
        });
  }

  /** Borrows a connection that has nothing to do with the caller's transaction. */
  public OwnConnection connect() {
    return forWriting(
        () -> OwnConnection.adopt(dataSource.getConnection(), this, /* borrowed= */ true));
  }

  /** Runs statements on a connection, with this database's table names. */
  public Sql sql(Connection connection, Sql.SetUp setUp) {
    return new Sql(connection, dialect, prefix, setUp);
  }

  /** A data source may send a thread that is marked read-only to a replica. */
  private static <T> T forWriting(Sql.Call<T> connecting) {
    boolean readOnly = TransactionSynchronizationManager.isCurrentTransactionReadOnly();
    TransactionSynchronizationManager.setCurrentTransactionReadOnly(false);
    try {
      return connecting.call();
    } catch (SQLException e) {
      throw new CannotGetJdbcConnectionException(
          "No connection to the database of the durable timers", e);
    } finally {
      TransactionSynchronizationManager.setCurrentTransactionReadOnly(readOnly);
    }
  }
}
