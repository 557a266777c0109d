package io.timewheel.spring.durable;

import io.timewheel.spring.Alone;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** A standby takes the place of the primary. */
@Alone
class FailOverTest {
  /** The servers of {@code .ci/postgres-pair} or {@code .ci/mariadb-pair}. */
  private record Pair(String script, int primaryPort) {
    static Pair reset(String variable) throws Exception {
      Pair pair =
          new Pair(Shell.variable(variable), Integer.parseInt(Shell.variable(variable + "_PORT")));
      pair.run("reset");
      return pair;
    }

    int standbyPort() {
      return primaryPort + 1;
    }

    void run(String command) throws Exception {
      Shell.run(script + " " + command);
    }
  }

  @Test
  void deliveryLeavesAPostgresPrimaryThatTurnsReadOnly() throws Throwable {
    Pair pair = Pair.reset("POSTGRES_PAIR");
    assertDeliveryFollows(postgresUrl(pair), () -> pair.run("switch-over"));
  }

  @Test
  void deliveryLeavesAMariaDbPrimaryThatTurnsReadOnly() throws Throwable {
    Pair pair = Pair.reset("MARIADB_PAIR");
    String server = "jdbc:mariadb://127.0.0.1:" + pair.primaryPort() + "/%s?user=timewheel";
    try (Link link = new Link(server.formatted(createSchema(server.formatted(""))))) {
      assertDeliveryFollows(
          link.url(),
          () -> {
            pair.run("switch-over");
            link.leadNewConnectionsTo(pair.standbyPort());
          });
    }
  }

  @Test
  void nothingCommittedIsLostWhenASynchronousStandbyIsPromotedUnderLoad() throws Exception {
    Pair pair = Pair.reset("POSTGRES_PAIR");
    String url = postgresUrl(pair);
    try (App first = startOn(url, Orders.Shipping.class);
        App second = startOn(url, Orders.Shipping.class)) {
      Orders.createTables(first.jdbc());
      try (Orders orders = new Orders(first, second)) {
        orders.awaitMore(300);
        pair.run("fail-over");
        orders.awaitMore(300);
        orders.assertEachIsShippedOnce(first);
      }
    }
  }

  /** The old primary's connections stay open and valid, and nobody tells the pool. */
  private static void assertDeliveryFollows(String url, Executable switchOver) throws Throwable {
    try (App app = startOn(url, Gate.class)) {
      Gate gate = app.bean(Gate.class);
      app.timers().schedule("job", "before", Duration.ZERO);
      gate.awaitStarted("before");

      switchOver.execute();

      try (App onNewPrimary = startOn(url, OnDatabases.NoHandlers.class)) {
        onNewPrimary.timers().schedule("job", "after", Duration.ZERO);
        gate.awaitStarted("before", "after");
        gate.open();
        onNewPrimary.awaitCounts(0, 0, 0);
        gate.awaitStarted("before", "after");
      }
    }
  }

  private static String postgresUrl(Pair pair) {
    String url =
        "jdbc:postgresql://127.0.0.1:%d,127.0.0.1:%d/postgres?user=timewheel&targetServerType=primary&hostRecheckSeconds=0"
            .formatted(pair.primaryPort(), pair.standbyPort());
    return url + "&currentSchema=" + createSchema(url);
  }

  private static String createSchema(String url) {
    String schema = "test_" + UUID.randomUUID().toString().replace('-', '_');
    new JdbcTemplate(new DriverManagerDataSource(url)).execute("create schema " + schema);
    return schema;
  }

  private static App startOn(String url, Class<?> beans) {
    return App.start(beans, Databases.with(Databases.settings(url), Orders.QUICK_RETRIES));
  }
}
