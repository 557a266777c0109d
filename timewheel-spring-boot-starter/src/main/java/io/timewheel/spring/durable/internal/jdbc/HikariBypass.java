package io.timewheel.spring.durable.internal.jdbc;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariConfigMXBean;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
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

  /** A pool that cannot reach its database is not full: it has fewer connections than it may. */
  boolean isPoolFull() {
    HikariPoolMXBean state = pool.getHikariPoolMXBean();
    return state != null
        && state.getTotalConnections() >= poolSize()
        && (state.getIdleConnections() == 0 || state.getThreadsAwaitingConnection() > 0);
  }

  /** The connection has a pool to itself, which ends with it. */
  OwnConnection connect(Database database) throws SQLException {
    HikariDataSource copy = new HikariDataSource(settingsForOne());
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

  private HikariConfig settingsForOne() {
    HikariConfig settings = new HikariConfig();
    pool.copyStateTo(settings);
    // A subclass may compute these, as one for short-lived tokens does.
    settings.setUsername(pool.getUsername());
    settings.setPassword(pool.getPassword());
    settings.setPoolName(pool.getPoolName() + "-timewheel");
    settings.setMaximumPoolSize(1);
    settings.setMinimumIdle(1);
    settings.setInitializationFailTimeout(1);
    settings.setLeakDetectionThreshold(0);
    settings.setRegisterMbeans(false);
    settings.setMetricRegistry(null);
    settings.setMetricsTrackerFactory(null);
    settings.setHealthCheckRegistry(null);
    return settings;
  }
}
