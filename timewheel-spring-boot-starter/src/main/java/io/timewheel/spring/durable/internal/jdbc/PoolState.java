package io.timewheel.spring.durable.internal.jdbc;

import com.zaxxer.hikari.HikariConfigMXBean;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.util.ClassUtils;

/** What a pool tells about itself. Only Hikari, Boot's default, is asked. */
public final class PoolState {
  private static final boolean HAS_HIKARI =
      ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", PoolState.class.getClassLoader());

  private PoolState() {}

  /** Whether the pool is known to have no more than so many connections. */
  public static boolean hasAtMost(int connections, DataSource dataSource) {
    HikariDataSource pool = HAS_HIKARI ? hikari(dataSource) : null;
    return pool != null && pool.getMaximumPoolSize() <= connections;
  }

  /**
   * Whether the application may be holding all the connections that the pool has. A pool that
   * cannot reach its database has none in use.
   */
  public static boolean mayBeUsedUp(DataSource dataSource) {
    HikariDataSource pool = HAS_HIKARI ? hikari(dataSource) : null;
    HikariPoolMXBean state = pool == null ? null : pool.getHikariPoolMXBean();
    return state == null || (state.getActiveConnections() > 0 && state.getIdleConnections() == 0);
  }

  private static @Nullable HikariDataSource hikari(DataSource dataSource) {
    return DataSourceUnwrapper.unwrap(dataSource, HikariConfigMXBean.class, HikariDataSource.class);
  }
}
