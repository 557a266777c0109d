package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.spring.Alone;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/**
 * Behind PgBouncer in transaction mode, where a server connection passes to another client after
 * each transaction. The database's default is serializable.
 */
@Alone
class PgBouncerTest {
  /** The parameters that are left out are set anew for each transaction, or for each client. */
  private static final String STATE_OF_THE_CONNECTION =
      """
      select current_setting('transaction_isolation')
      union all select name || '=' || setting from pg_settings where source = 'session' and name not in
        ('transaction_isolation', 'application_name', 'client_encoding', 'DateStyle', 'TimeZone', 'standard_conforming_strings', 'extra_float_digits')
      union all select 'prepared: ' || statement from pg_prepared_statements
      union all select 'advisory lock' from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()
      union all select 'listening to ' || pg_listening_channels()
      union all select 'temporary table' where pg_my_temp_schema() <> 0
      """;

  private String[] settings;

  @BeforeEach
  void createDatabase() {
    String url = Shell.variable("PGBOUNCER_URL");
    String name = "test_" + UUID.randomUUID().toString().replace('-', '_');
    var admin = new JdbcTemplate(new DriverManagerDataSource(url));
    admin.execute("create database " + name);
    admin.execute("alter database " + name + " set default_transaction_isolation = serializable");
    settings =
        Databases.with(
            Databases.settings(url.replace("/postgres?", "/" + name + "?")), Orders.QUICK_RETRIES);
  }

  @Test
  void theApplicationsTransactionsKeepTheirLevelAndMeetNoState() {
    try (App app = App.start(GateAndShipping.class, settings)) {
      Orders.createTables(app.jdbc());
      app.timers().schedule("job", "held", Duration.ZERO);
      app.bean(Gate.class).awaitStarted("held");
      Set<String> seen = new HashSet<>();
      try (Orders orders = new Orders(app)) {
        for (int i = 0; i < 300; i++) {
          app.timers().schedule("later", "key", OnDatabases.FAR);
          seen.addAll(stateInATransaction(app));
          app.timers().cancel("later", "key");
          seen.addAll(stateInATransaction(app));
        }
        orders.awaitMore(10);
        assertThat(seen).containsExactly("serializable");
        app.bean(Gate.class).open();
        orders.assertEachIsShippedOnce(app);
      }
    }
  }

  @Test
  void deliveryResumesAfterPgBouncerRestarts() throws Exception {
    try (App first = App.start(Orders.Shipping.class, settings);
        App second = App.start(Orders.Shipping.class, settings)) {
      Orders.createTables(first.jdbc());
      try (Orders orders = new Orders(first, second)) {
        orders.awaitMore(300);
        Shell.run(Shell.variable("PGBOUNCER_RESTART"));
        orders.awaitMore(300);
        orders.assertEachIsShippedOnce(first);
      }
    }
  }

  @Import({Gate.class, Orders.Shipping.class})
  static class GateAndShipping {}

  private static List<String> stateInATransaction(App app) {
    return app.transaction()
        .execute(status -> app.jdbc().queryForList(STATE_OF_THE_CONNECTION, String.class));
  }
}
