package io.timewheel.spring.durable.internal.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * A supported database, and the state in which its pool hands out connections.
 *
 * @param isolation the pool's default. Asking each connection would cost a round trip
 */
record Database(DataSource dataSource, Dialect dialect, boolean autoCommits, int isolation) {
  static Database at(DataSource dataSource) {
    try (Connection connection = dataSource.getConnection()) {
      return new Database(
          dataSource,
          Dialect.of(connection),
          connection.getAutoCommit(),
          connection.getTransactionIsolation());
    } catch (SQLException e) {
      throw new IllegalStateException("Cannot reach the database of the durable timers", e);
    }
  }

  /** Borrows a connection that has nothing to do with the caller's transaction. */
  OwnConnection connect() {
    try {
      return OwnConnection.adopt(dataSource.getConnection(), this, JdbcUtils::closeConnection);
    } catch (SQLException e) {
      throw new CannotGetJdbcConnectionException("No connection for the durable timers", e);
    }
  }
}
