package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.support.JdbcUtils;

/** A pool with nothing free never lets a timer run on two instances at once. */
class BusyPoolTest extends OnDatabases {
  private static final String SHORT_WAIT = "spring.datasource.hikari.connection-timeout=1000";

  private static final String ONE_ATTEMPT = "timewheel.durable.max-attempts=1";

  /** Takes every connection that a pool gives, and always waits for one more. */
  private static final class Crowd implements AutoCloseable {
    private final HikariDataSource pool;
    private final List<Connection> taken = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Void> taking;
    private final int most;
    private volatile boolean closed;

    Crowd(App app) {
      this(app, app.tap().pool().getMaximumPoolSize());
    }

    Crowd(App app, int most) {
      this.most = most;
      pool = app.tap().pool();
      taking = CompletableFuture.runAsync(this::take, task -> new Thread(task).start());
      eventually().until(() -> taken.size() == most - 1);
    }

    private void take() {
      while (!closed) {
        try {
          taken.add(pool.getConnection());
        } catch (SQLException nothingFree) {
          assertThat(nothingFree instanceof SQLTransientException).isTrue();
        }
      }
    }

    void awaitLastConnection() {
      eventually().until(() -> taken.size() == most);
    }

    @Override
    public void close() {
      closed = true;
      taking.join();
      taken.forEach(JdbcUtils::closeConnection);
    }
  }

  private App running(TestDatabase database, String... settings) {
    return running(database, Gate.class, settings);
  }

  private App running(TestDatabase database, Class<? extends Gate> beans, String... settings) {
    App app = start(database, beans, settings);
    app.timers().schedule("job", "key", Instant.EPOCH);
    app.bean(Gate.class).awaitStarted("key");
    return app;
  }

  /** The crowd gets the place of the broken connection, since it has been waiting for longer. */
  private static void loseTheKeptConnection(App app, Crowd crowd) {
    app.tap().breakNextConnectionOf("update timewheel_instances", crowd::awaitLastConnection);
    crowd.awaitLastConnection();
  }

  private static void awaitAllReturned(App app) {
    eventually().until(() -> app.tap().pool().getHikariPoolMXBean().getActiveConnections() == 0);
  }

  @OnEveryDatabaseAtOnce
  void heartbeatsAndOutcomesGetThrough(TestDatabase database) {
    App busy = running(database, SHORT_WAIT);
    App idle = start(database, Gate.class);
    try (var crowd = new Crowd(busy)) {
      idle.awaitChanceToTakeOver();
      busy.bean(Gate.class).open();
      idle.awaitCounts(0, 0, 0);
      crowd.awaitLastConnection();
    }
    assertThat(idle.bean(Gate.class).started).isEmpty();
    awaitAllReturned(busy);
  }

  static class BehindALazyProxy extends Gate {
    @Bean
    static BeanPostProcessor lazyConnections() {
      return new BeanPostProcessor() {
        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
          return bean instanceof DataSource target
              ? new LazyConnectionDataSourceProxy(target)
              : bean;
        }
      };
    }
  }

  @OnEveryDatabaseAtOnce
  void ifTheirConnectionBreaksHandlersAreInterruptedAndUseNoAttempt(TestDatabase database) {
    interruptsAndRunsAgain(running(database, SHORT_WAIT, ONE_ATTEMPT));
  }

  @OnEveryDatabaseAtOnce
  void evenIfAProxyAnswersBeforeThePoolHas(TestDatabase database) {
    interruptsAndRunsAgain(running(database, BehindALazyProxy.class, SHORT_WAIT, ONE_ATTEMPT));
  }

  @OnEveryDatabaseAtOnce
  void orThePoolIsOfAnUnknownMake(TestDatabase database) {
    App busy = running(database, SHORT_WAIT, ONE_ATTEMPT);
    busy.tap().hidePool();
    interruptsAndRunsAgain(busy);
  }

  private static void interruptsAndRunsAgain(App busy) {
    Gate gate = busy.bean(Gate.class);
    try (var crowd = new Crowd(busy)) {
      loseTheKeptConnection(busy, crowd);
      eventually().until(() -> gate.interrupted.equals(List.of("key")));
    }
    gate.awaitStarted("key", "key");
    gate.open();
    busy.awaitCounts(0, 0, 0);
    awaitAllReturned(busy);
  }

  /** The pool may grow, but the server lets its user have no more connections. */
  @ParameterizedTest
  @EnumSource(names = "H2", mode = EnumSource.Mode.EXCLUDE)
  void soTheyAreWhenTheServerHasNoConnectionToGive(TestDatabase database) {
    String user = "u" + UUID.randomUUID().toString().substring(0, 8);
    boolean postgres = database == TestDatabase.POSTGRESQL;
    String account = postgres ? user : user + "@'127.0.0.1'";
    JdbcTemplate admin = direct(database);
    if (postgres) {
      admin.execute("create user " + account + " connection limit 3");
      admin.execute(
          "grant all on schema "
              + admin.queryForObject("select current_schema", String.class)
              + " to "
              + account);
    } else {
      admin.execute("create user " + account + " with max_user_connections 3");
      admin.execute(
          "grant all on "
              + admin.queryForObject("select database()", String.class)
              + ".* to "
              + account);
    }
    App busy =
        running(
            database,
            SHORT_WAIT,
            "spring.datasource.url=" + url(database).replace("user=timewheel", "user=" + user));
    try (var crowd = new Crowd(busy, 3)) {
      loseTheKeptConnection(busy, crowd);
      eventually().until(() -> busy.bean(Gate.class).interrupted.equals(List.of("key")));
    }
  }

  @OnEveryDatabaseAtOnce
  void anOutageInterruptsNothing(TestDatabase database) {
    App app = running(database);
    app.tap().breakNextConnectionOf("update timewheel_instances", app.tap()::cut);
    app.awaitChanceToTakeOver();
    app.tap().mend();
    app.bean(Gate.class).open();
    app.awaitCounts(0, 0, 0);
    assertThat(app.bean(Gate.class).started).containsExactly("key");
  }

  @OnEveryDatabaseAtOnce
  void aPoolOfOneIsLeftToTheHandler(TestDatabase database) {
    App app =
        start(
            database,
            Scripted.class,
            "spring.datasource.hikari.maximum-pool-size=1",
            "timewheel.durable.max-attempts=1");
    app.bean(Scripted.class).then = (key, attempt) -> app.timers().schedule("job", "next", FAR);
    app.timers().schedule("job", "key", Instant.EPOCH);
    eventually().until(() -> app.timers().find("job", "next").isPresent());
    app.awaitCounts(1, 0, 0);
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aPoolOfOneIsNamedAtStartUp(CapturedOutput log) {
    start(TestDatabase.H2, Gate.class, "spring.datasource.hikari.maximum-pool-size=2").close();
    start(TestDatabase.H2, NoHandlers.class, "spring.datasource.hikari.maximum-pool-size=1")
        .close();
    assertThat(log).doesNotContain("maximum-pool-size");

    start(TestDatabase.H2, Gate.class, "spring.datasource.hikari.maximum-pool-size=1");
    assertThat(log).contains("Raise spring.datasource.hikari.maximum-pool-size");
  }
}
