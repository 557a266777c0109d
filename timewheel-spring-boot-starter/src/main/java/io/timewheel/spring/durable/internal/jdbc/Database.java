package io.timewheel.spring.durable.internal.jdbc;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.util.ClassUtils;

/**
 * A supported database, and the state in which its pool hands out connections.
 *
 * @param isolation the pool's default. Asking each connection would cost a round trip
 */
record Database(
    DataSource dataSource, Dialect dialect, boolean autoCommits, int isolation, Place place) {
  private static final boolean HAS_HIKARI =
      ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", Database.class.getClassLoader());

  static Database at(DataSource dataSource) {
    try (Connection connection = dataSource.getConnection()) {
      return new Database(
          dataSource,
          Dialect.of(connection),
          connection.getAutoCommit(),
          connection.getTransactionIsolation(),
          Place.of(connection));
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

  /** Borrows a connection, and has it when this returns: a lazy proxy would wait for it later. */
  OwnConnection connectNow() {
    OwnConnection connection = connect();
    try {
      connection.jdbc.getMetaData();
      return connection;
    } catch (SQLException e) {
      connection.close();
      throw new CannotGetJdbcConnectionException("No connection for the durable timers", e);
    }
  }

  /** Whether the pool is of a make whose settings can be copied. */
  boolean hasBypass() {
    return bypass() != null;
  }

  boolean hasBusyPoolWithBypass() {
    HikariBypass bypass = bypass();
    return bypass != null && bypass.isPoolBusy();
  }

  /** Opens a connection that the pool knows nothing of. Needs a {@linkplain #hasBypass bypass}. */
  OwnConnection connectBesidePool() {
    try {
      return requireNonNull(bypass()).connect(this);
    } catch (SQLException e) {
      throw new CannotGetJdbcConnectionException("No connection beside the pool", e);
    }
  }

  boolean poolMayBeFull() {
    HikariBypass bypass = bypass();
    return bypass == null || bypass.isPoolFull();
  }

  boolean hasPoolOfOne() {
    HikariBypass bypass = bypass();
    return bypass != null && bypass.poolSize() == 1;
  }

  private @Nullable HikariBypass bypass() {
    return HAS_HIKARI ? HikariBypass.of(dataSource) : null;
  }
}
