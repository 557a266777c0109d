package io.timewheel.spring.durable;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.metrics.IMetricsTracker;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.Ordered;
import org.springframework.jdbc.datasource.AbstractDataSource;

/**
 * Stands between an application and its pool. It sees each statement, and can make it fail or hang.
 */
public class Tap implements BeanPostProcessor, Ordered {
  /** Is given a statement's text before it is sent, or "committed" after a commit. */
  public interface Listener {
    void on(String statement) throws Exception;
  }

  /** On PostgreSQL, the settings of a transaction are sent with its first statement. */
  private static final Pattern LEADING_SETTINGS = Pattern.compile("^(set [^;]*; )*");

  private final Queue<String> statements = new ConcurrentLinkedQueue<>();
  private volatile Listener listener = statement -> {};
  private final AtomicReference<Breakage> breakage = new AtomicReference<>();
  private volatile DataSource pool;
  private volatile boolean poolHidden;

  private record Breakage(String prefix, Runnable afterwards) {}

  public void listen(Listener listener) {
    this.listener = listener;
  }

  /** Puts a listener in place before the durable timers first use the database. */
  static BeanPostProcessor fromTheStart(ObjectProvider<Tap> taps, Listener listener) {
    return new BeanPostProcessor() {
      @Override
      public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof DurableTimers) {
          taps.getObject().listen(listener);
        }
        return bean;
      }
    };
  }

  /** Fails every statement, as a lost connection or an exhausted pool would. */
  void cut() {
    listen(
        statement -> {
          throw new SQLException("cut off on purpose", "08006");
        });
  }

  /** Ends the connection that next prepares such a statement, as a server or a firewall might. */
  void breakNextConnectionOf(String prefix, Runnable afterwards) {
    breakage.set(new Breakage(prefix, afterwards));
  }

  HikariDataSource pool() {
    return (HikariDataSource) pool;
  }

  /** From now on it passes for a pool of an unknown make. */
  void hidePool() {
    poolHidden = true;
  }

  void mend() {
    listen(statement -> {});
  }

  long count(String prefix) {
    return statements.stream().filter(statement -> statement.startsWith(prefix)).count();
  }

  void awaitMore(String prefix, int more) {
    long wanted = count(prefix) + more;
    OnDatabases.eventually().until(() -> count(prefix) >= wanted);
  }

  /** Next to the pool, inside any wrapper of the application's. */
  @Override
  public int getOrder() {
    return Ordered.HIGHEST_PRECEDENCE;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (!(bean instanceof DataSource target)) {
      return bean;
    }
    pool = target;
    // As the actuator does. Hikari's settings for meters exclude each other.
    if (target instanceof HikariDataSource hikari) {
      hikari.setMetricsTrackerFactory((poolName, statistics) -> new IMetricsTracker() {});
    }
    return new AbstractDataSource() {
      @Override
      public Connection getConnection() throws SQLException {
        return tapped(Connection.class, target.getConnection());
      }

      @Override
      public Connection getConnection(String user, String password) throws SQLException {
        return target.getConnection(user, password);
      }

      @Override
      public <T> T unwrap(Class<T> type) throws SQLException {
        return target.unwrap(type);
      }

      @Override
      public boolean isWrapperFor(Class<?> type) throws SQLException {
        return !poolHidden && target.isWrapperFor(type);
      }
    };
  }

  private void breakIfAsked(Connection connection, String statement) throws SQLException {
    Breakage asked = breakage.get();
    if (asked != null
        && statement.startsWith(asked.prefix())
        && breakage.compareAndSet(asked, null)) {
      connection.unwrap(Connection.class).close();
      pool().evictConnection(connection);
      asked.afterwards().run();
    }
  }

  private <T> T tapped(Class<T> type, T target) {
    return type.cast(
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              String name = method.getName();
              if ((name.equals("prepareStatement") || name.startsWith("execute"))
                  && arguments != null) {
                String statement = LEADING_SETTINGS.matcher((String) arguments[0]).replaceFirst("");
                statements.add(statement);
                listener.on(statement);
                if (target instanceof Connection connection) {
                  breakIfAsked(connection, statement);
                }
              }
              Object result = AopUtils.invokeJoinpointUsingReflection(target, method, arguments);
              if (name.equals("commit")) {
                listener.on("committed");
              }
              return name.equals("createStatement")
                  ? tapped(Statement.class, (Statement) result)
                  : result;
            }));
  }
}
