package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import javax.sql.DataSource;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** Creating the tables, and saying why that failed. */
class SchemaTest extends OnDatabases {
  /** Starts four applications that all reach the database at the same moment. */
  static List<App> startTogether(OnDatabases test, TestDatabase database) {
    test.url(database);
    Together.barrier = new CyclicBarrier(4);
    List<CompletableFuture<App>> starting = new ArrayList<>();
    while (starting.size() < 4) {
      // One by one up to the barrier, since Boot cannot set up logging twice at once.
      eventually().until(() -> Together.barrier.getNumberWaiting() == starting.size());
      starting.add(
          CompletableFuture.supplyAsync(
              () -> test.startBesideOthers(database, Together.class),
              task -> new Thread(task).start()));
    }
    return starting.stream().map(CompletableFuture::join).toList();
  }

  static class Together implements BeanPostProcessor {
    static volatile CyclicBarrier barrier;

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
      if (bean instanceof DurableTimers) {
        assertThatCode(() -> barrier.await(1, MINUTES)).doesNotThrowAnyException();
      }
      return bean;
    }
  }

  @OnEveryDatabase
  void instancesThatStartTogetherAllGetTheTables(TestDatabase database) {
    List<App> apps = startTogether(this, database);
    apps.forEach(app -> app.timers().schedule("job", UUID.randomUUID().toString(), FAR, null));
    apps.get(0).awaitCounts(4, 0, 0);
  }

  @OnEveryDatabase
  void missingTablesAreReportedWithTheirScript(TestDatabase database) {
    url(database); // Skips the test here, and not inside an assertion, if there is no server.
    String script =
        "schema-v3-"
            + (database == TestDatabase.H2
                ? "h2"
                : database == TestDatabase.POSTGRESQL ? "postgresql" : "mysql")
            + ".sql";
    String never = "timewheel.durable.initialize-schema=never";
    assertThatThrownBy(() -> start(database, Gate.class, never)).hasStackTraceContaining(script);
    App app = start(database, NoHandlers.class, never);
    assertThat(app.timers().isSetUp()).isFalse();
    new ResourceDatabasePopulator(new ClassPathResource(script, DurableTimers.class))
        .execute(app.bean(DataSource.class));
    app.timers().schedule("job", "key", FAR, null);
    assertThat(app.timers().isSetUp()).isTrue();
  }

  @OnEveryDatabase
  void aUserWhoMayNotCreateIsToldSo(TestDatabase database) {
    String user = "u" + UUID.randomUUID().toString().substring(0, 8);
    String url = url(database).replace("user=timewheel", "user=" + user);
    JdbcTemplate admin = direct(database);

    String refusal;
    if (database == TestDatabase.H2) {
      admin.execute("create user " + user + " password ''");
      url = url.replace(";DB_CLOSE_ON_EXIT=FALSE", "");
      refusal = "Not enough rights";
    } else if (database == TestDatabase.POSTGRESQL) {
      admin.execute("create user " + user);
      admin.execute(
          "grant usage on schema "
              + admin.queryForObject("select current_schema", String.class)
              + " to "
              + user);
      refusal = "permission denied for schema";
    } else {
      admin.execute("create user " + user + "@'127.0.0.1'");
      admin.execute("grant select on * to " + user + "@'127.0.0.1'");
      refusal = "CREATE command denied";
    }
    String[] settings = {"spring.datasource.url=" + url, "spring.datasource.username=" + user};
    assertThatThrownBy(() -> start(database, Gate.class, settings))
        .hasMessageContainingAll("Cannot create the tables", refusal, "schema-v3-")
        .hasMessageNotContaining("initialize-schema");
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MARIADB_WITH_MYSQL_DRIVER", "MYSQL"})
  void aServerThatCannotSkipLockedRowsStopsStartUp(TestDatabase database) {
    url(database);
    assertThatThrownBy(() -> start(database, OldServer.class))
        .hasMessageContaining("MySQL 8 or MariaDB 10.6");
  }

  static class OldServer {
    @Bean
    static BeanPostProcessor refuser(ObjectProvider<Tap> taps) {
      return Tap.fromTheStart(
          taps,
          statement -> {
            if (statement.endsWith("skip locked")) {
              throw new java.sql.SQLSyntaxErrorException("near 'skip locked'", "42000");
            }
          });
    }
  }
}
