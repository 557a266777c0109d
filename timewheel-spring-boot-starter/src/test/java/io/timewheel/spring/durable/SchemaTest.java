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
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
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

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void theAdviceOnTheTablesEndsTheLog(CapturedOutput log) {
    assertThatThrownBy(
        () ->
            start(
                TestDatabase.H2,
                Gate.class,
                "timewheel.durable.initialize-schema=never",
                "logging.level.org.springframework.boot.diagnostics=error"));
    assertThat(log.toString())
        .containsSubsequence("APPLICATION FAILED TO START", "table-prefix", "The database said");
  }

  @OnEveryDatabase
  void missingTablesAreReportedWithTheirScript(TestDatabase database) {
    url(database); // Skips the test here, and not inside an assertion, if there is no server.
    String script = Formats.script(database, "schema-v3");
    String never = "timewheel.durable.initialize-schema=never";
    assertThatThrownBy(() -> start(database, Gate.class, never)).hasStackTraceContaining(script);
    App app = start(database, NoHandlers.class, never, "timewheel.durable.enabled=");
    assertThat(app.timers().isSetUp()).isFalse();
    new ResourceDatabasePopulator(new ClassPathResource(script, DurableTimers.class))
        .execute(app.bean(DataSource.class));
    app.timers().schedule("job", "key", FAR, null);
    assertThat(app.timers().isSetUp()).isTrue();
  }

  @OnEveryDatabase
  void newerTablesStopStartUpAndStayAsTheyAre(TestDatabase database) {
    var formats = new Formats(database, direct(database));
    formats.run("schema-v3");
    formats.jdbc().update("insert into timewheel_version values (4)");
    formats.jdbc().execute("alter table timewheel_timers drop column requested");
    List<String> before = formats.definition();
    for (String mode : List.of("always", "never")) {
      assertThatThrownBy(
              () ->
                  start(database, NoHandlers.class, "timewheel.durable.initialize-schema=" + mode))
          .hasMessageContainingAll(
              "Stored format 4", "newer", "Use the version of Timewheel that upgraded them");
    }
    assertThat(formats.definition()).isEqualTo(before);
  }

  /** Format 2 had two tables, and an administrator who upgrades them can forget to grant more. */
  @OnEveryDatabase
  void aUserWithRightsOnlyToTheTablesOfFormatTwoIsToldSo(TestDatabase database) {
    var formats = new Formats(database, direct(database));
    formats.write(2);
    formats.run("upgrade-v2-to-v3");
    String user = "u" + UUID.randomUUID().toString().substring(0, 8);
    String account = createUser(database, user);
    for (String table : List.of("timewheel_timers", "timewheel_instances")) {
      formats.jdbc().execute("grant select, insert, update, delete on " + table + " to " + account);
    }
    for (String mode : List.of("always", "never")) {
      assertThatThrownBy(
              () -> startAs(user, database, "timewheel.durable.initialize-schema=" + mode))
          .hasMessageContaining("select, insert, update and delete")
          .hasMessageNotContaining("Stored format 2")
          .message()
          .containsIgnoringCase("timewheel_version");
    }
  }

  /** Returns the name to grant rights to. */
  private String createUser(TestDatabase database, String user) {
    JdbcTemplate admin = direct(database);
    if (database == TestDatabase.H2) {
      admin.execute("create user " + user + " password ''");
      return user;
    }
    if (database == TestDatabase.POSTGRESQL) {
      admin.execute("create user " + user);
      String schema = admin.queryForObject("select current_schema", String.class);
      admin.execute("grant usage on schema " + schema + " to " + user);
      return user;
    }
    admin.execute("create user " + user + "@'127.0.0.1'");
    return user + "@'127.0.0.1'";
  }

  private void startAs(String user, TestDatabase database, String... more) {
    String url =
        url(database)
            .replace("user=timewheel", "user=" + user)
            .replace(";DB_CLOSE_ON_EXIT=FALSE", "");
    List<String> login =
        List.of("spring.datasource.url=" + url, "spring.datasource.username=" + user);
    start(database, Gate.class, Databases.with(login, more));
  }

  @OnEveryDatabase
  void aUserWhoMayNotCreateIsToldSo(TestDatabase database) {
    String user = "u" + UUID.randomUUID().toString().substring(0, 8);
    String account = createUser(database, user);
    String refusal;
    if (database == TestDatabase.H2) {
      refusal = "Not enough rights";
    } else if (database == TestDatabase.POSTGRESQL) {
      refusal = "permission denied for schema";
    } else {
      direct(database).execute("grant select on * to " + account);
      refusal = "CREATE command denied";
    }
    assertThatThrownBy(() -> startAs(user, database))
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
