package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.timewheel.ManualTime;
import io.timewheel.spring.Apps;
import io.timewheel.spring.test.EnableManualTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Durable timers cost nothing until the application uses them. */
class SwitchingOnTest extends OnDatabases {
  private static final String BY_USE = "timewheel.durable.enabled=";
  private static final String ENABLED = "timewheel.durable.enabled=true";
  private static final String LAZY = "spring.main.lazy-initialization=true";
  private static final String NEVER = "timewheel.durable.initialize-schema=never";

  /** Its pool starts with the first connection that anyone borrows. */
  static class Unused {
    @Bean
    HikariDataSource dataSource(Environment environment) {
      var pool = new HikariDataSource();
      pool.setJdbcUrl(environment.getProperty("spring.datasource.url"));
      return pool;
    }
  }

  @EnableManualTime
  static class UnusedOnManualTime extends Unused {}

  static class Injects {
    @Autowired DurableTimers timers;
  }

  static class Provides {
    @Autowired ObjectProvider<DurableTimers> timers;
  }

  private static void assertUntouched(ConfigurableApplicationContext app, Set<Thread> before) {
    assertThat(app.getBean(HikariDataSource.class).getHikariPoolMXBean()).isNull();
    assertThat(Thread.getAllStackTraces().keySet())
        .filteredOn(thread -> !before.contains(thread))
        .noneMatch(thread -> thread.getName().startsWith("timewheel-durable"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anApplicationThatDoesNotUseThemIsLeftAlone(boolean lazy) throws Exception {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    try (var app =
        Apps.startWith(
            "datasource",
            Unused.class,
            settings(
                TestDatabase.H2,
                "spring.sql.init.mode=never",
                "spring.main.lazy-initialization=" + lazy,
                "spring.main.web-application-type=servlet",
                "management.metrics.enable.jdbc=false",
                "management.endpoints.web.exposure.include=*"))) {
      assertThat(Apps.json(app, "/actuator/timewheel").jsonString()).doesNotContain("\"parked\"");
      assertThat(Apps.get(app, "/actuator/prometheus").statusCode()).isEqualTo(200);
      assertThat(Apps.get(app, "/actuator/beans").statusCode()).isEqualTo(200);
      assertThat(app.getEnvironment().getProperty("timewheel.durable.initialize-schema"))
          .isEqualTo("always");
      app.stop();
      app.start();
      assertUntouched(app, before);

      app.getBean(DurableTimers.class).schedule("job", "key", FAR);
      eventually()
          .untilAsserted(
              () ->
                  assertThat(Apps.get(app, "/actuator/prometheus").body())
                      .contains("timewheel_durable_pending 1.0"));
    }
  }

  @Test
  void manualTimeDoesNotSwitchThemOn() {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    try (var app =
        Apps.startWith(
            "datasource",
            UnusedOnManualTime.class,
            settings(TestDatabase.H2, "spring.sql.init.mode=never"))) {
      app.getBean(ManualTime.class).advance(Duration.ofDays(1));
      assertUntouched(app, before);

      DurableTimers timers = app.getBean(DurableTimers.class);
      timers.schedule("job", "key", Duration.ofDays(1));
      assertThat(timers.find("job", "key").orElseThrow().dueAt()).isEqualTo("2000-01-03T00:00:00Z");
    }
  }

  @OnEveryDatabase
  void onceTheyAreOnMissingTablesStopStartUp(TestDatabase database) {
    start(database, Provides.class, BY_USE, NEVER).close();
    assertThatThrownBy(() -> start(database, NoHandlers.class, ENABLED, NEVER))
        .hasStackTraceContaining("schema-v3-");
    assertThatThrownBy(() -> start(database, Injects.class, BY_USE, NEVER))
        .hasStackTraceContaining("schema-v3-");
  }

  @ParameterizedTest
  @ValueSource(strings = {"never", "always"})
  void anUnreachableDatabaseStopsOnlyAnApplicationWithAHandler(String initialization) {
    String[] settings = {
      "spring.datasource.url=jdbc:h2:file:" + directory.resolve("gone") + ";IFEXISTS=TRUE",
      "timewheel.durable.initialize-schema=" + initialization
    };
    App app = start(TestDatabase.H2, Injects.class, settings);
    assertThatThrownBy(() -> app.timers().schedule("job", "key", FAR))
        .isInstanceOf(CannotGetJdbcConnectionException.class);
    assertThatThrownBy(() -> start(TestDatabase.H2, Gate.class, settings))
        .hasStackTraceContaining("No connection to the database");
  }

  @Test
  void thePropertyStopsStartUpIfSomethingIsMissing() {
    assertThatThrownBy(() -> Apps.start(NoHandlers.class, ENABLED))
        .hasStackTraceContaining("timewheel.durable.enabled is true")
        .hasStackTraceContaining("Add a DataSource");
  }

  @OnEveryDatabase
  void theFirstRequestMayComeInsideATransaction(TestDatabase database) {
    App app = start(database, Provides.class, BY_USE);
    ObjectProvider<DurableTimers> timers = app.bean(Provides.class).timers;
    app.transaction()
        .executeWithoutResult(
            status -> {
              TransactionSynchronizationManager.registerSynchronization(
                  new TransactionSynchronization() {
                    @Override
                    public void afterCompletion(int outcome) {
                      timers.getObject().schedule("job", "afterwards", FAR);
                    }
                  });
              timers.getObject().schedule("job", "undone", FAR);
              status.setRollbackOnly();
            });
    assertThat(committedKeys(database)).containsExactly("afterwards");
  }

  @OnEveryDatabase
  void theFirstRequestMayComeJustAfterACommit(TestDatabase database) {
    App app = start(database, NoHandlers.class, BY_USE);
    app.transaction()
        .executeWithoutResult(
            status ->
                TransactionSynchronizationManager.registerSynchronization(
                    new TransactionSynchronization() {
                      @Override
                      public void afterCommit() {
                        app.timers().schedule("job", "afterwards", FAR);
                      }
                    }));
    assertThat(committedKeys(database)).containsExactly("afterwards");
  }

  @Test
  void theFirstRequestMayComeInsideAJtaTransaction() {
    JtaTransactionsTest.keepNarayanaInMemory();
    App app = start(TestDatabase.H2, JtaTransactionsTest.XaPool.class, BY_USE, LAZY);
    for (String key : List.of("undone", "kept")) {
      app.transaction()
          .executeWithoutResult(
              status -> {
                app.timers().schedule("job", key, FAR);
                if (key.equals("undone")) {
                  status.setRollbackOnly();
                }
              });
    }
    assertThat(committedKeys(TestDatabase.H2)).containsExactly("kept");
  }

  static class Recorder {
    final List<String> keys = new CopyOnWriteArrayList<>();

    @DurableHandler("job")
    void handle(String key) {
      keys.add(key);
    }
  }

  static class LateHandler {
    @Bean
    @Lazy
    Object late() {
      return new Recorder();
    }
  }

  @Test
  void aHandlerSwitchesThemOnWheneverItComes() {
    start(TestDatabase.H2, NoHandlers.class).timers().schedule("job", "first", Instant.EPOCH);
    App app = start(TestDatabase.H2, LateHandler.class, BY_USE, LAZY);
    Recorder recorder = (Recorder) app.context().getBean("late");
    eventually().until(() -> committedKeys(TestDatabase.H2).isEmpty());

    app.context().stop();
    app.context().start();
    app.timers().schedule("job", "second", Instant.EPOCH);
    eventually().until(() -> recorder.keys.equals(List.of("first", "second")));
  }

  private List<String> committedKeys(TestDatabase database) {
    return direct(database).queryForList("select timer_key from timewheel_timers", String.class);
  }
}
