package io.timewheel.spring.durable.internal.jdbc;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariConfigMXBean;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import com.zaxxer.hikari.pool.HikariPool;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * Opens a connection beside a Hikari pool, with the pool's settings. Only this class uses Hikari,
 * which an application need not have.
 */
final class HikariBypass {
  private final HikariDataSource pool;

  private HikariBypass(HikariDataSource pool) {
    this.pool = pool;
  }

  /** Null if the data source does not lead to a Hikari pool. */
  static @Nullable HikariBypass of(DataSource dataSource) {
    HikariDataSource pool =
        DataSourceUnwrapper.unwrap(dataSource, HikariConfigMXBean.class, HikariDataSource.class);
    return pool == null ? null : new HikariBypass(pool);
  }

  int poolSize() {
    return pool.getMaximumPoolSize();
  }

  /**
   * Whether the application holds all the connections that the pool has, which a server may limit.
   */
  boolean isPoolBusy() {
    HikariPoolMXBean state = pool.getHikariPoolMXBean();
    return state != null
        && state.getActiveConnections() > 0
        && (state.getIdleConnections() == 0 || state.getThreadsAwaitingConnection() > 0);
  }

  /** A pool that cannot reach its database is not full: it has fewer connections than it may. */
  boolean isPoolFull() {
    HikariPoolMXBean state = pool.getHikariPoolMXBean();
    return isPoolBusy() && state.getTotalConnections() >= poolSize();
  }

  /** The connection has a pool to itself, which ends with it. */
  OwnConnection connect(Database database) throws SQLException {
    HikariDataSource copy = open();
    try {
      Connection connection = copy.getConnection();
      database.place().enter(connection);
      return OwnConnection.adopt(
          connection,
          database,
          done -> {
            JdbcUtils.closeConnection(done);
            copy.close();
          });
    } catch (SQLException | RuntimeException | Error failure) {
      copy.close();
      throw failure;
    }
  }

  private HikariDataSource open() throws SQLException {
    try {
      return new HikariDataSource(settingsForOne());
    } catch (HikariPool.PoolInitializationException refused) {
      throw new SQLException("Cannot connect beside the pool", refused.getCause());
    }
  }

  private HikariConfig settingsForOne() {
    HikariConfig settings = new HikariConfig();
    pool.copyStateTo(settings);
    // A subclass may compute these, as one for short-lived tokens does.
    settings.setCredentials(pool.getCredentials());
    settings.setPoolName(pool.getPoolName() + "-timewheel");
    settings.setMaximumPoolSize(1);
    settings.setMinimumIdle(1);
    settings.setInitializationFailTimeout(1);
    settings.setLeakDetectionThreshold(0);
    settings.setRegisterMbeans(false);
    // Either setter throws while the other setting is made.
    if (settings.getMetricsTrackerFactory() != null) {
      settings.setMetricsTrackerFactory(null);
    } else {
      settings.setMetricRegistry(null);
    }
    settings.setHealthCheckRegistry(null);
    return settings;
  }
}
