package io.timewheel.spring.durable;

import com.zaxxer.hikari.HikariDataSource;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** The pool gets new credentials and the old user is dropped, as a vault does it. */
class ChangeOfUserTest extends OnDatabases {
  @ParameterizedTest(name = "{0}")
  @EnumSource(names = {"POSTGRESQL", "MARIADB", "MYSQL"})
  void deliveryGoesOnAsTheNewUser(TestDatabase database) {
    start(database, Gate.class).close();
    String oldUser = createUser(database);
    App app =
        start(
            database,
            Gate.class,
            "spring.datasource.url=" + url(database).replace("user=timewheel", ""),
            "spring.datasource.username=" + oldUser,
            "timewheel.durable.initialize-schema=never");
    Gate gate = app.bean(Gate.class);
    app.timers().schedule("job", "before", Duration.ZERO);
    gate.awaitStarted("before");

    HikariDataSource pool = app.tap().pool();
    pool.getHikariConfigMXBean().setUsername(createUser(database));
    pool.getHikariPoolMXBean().softEvictConnections();
    dropUser(database, oldUser);

    app.timers().schedule("job", "during", Duration.ZERO);
    gate.awaitStarted("before", "during");
    gate.open();
    app.awaitCounts(0, 0, 0);
    gate.awaitStarted("before", "during");
  }

  /** Rights on single tables, because MySQL's open connections keep those on a whole schema. */
  private String createUser(TestDatabase database) {
    JdbcTemplate admin = direct(database);
    String user = "user_" + UUID.randomUUID().toString().substring(0, 8);
    boolean postgres = database == TestDatabase.POSTGRESQL;
    String schema =
        admin.queryForObject(
            postgres ? "select current_schema" : "select database()", String.class);
    admin.execute("create user " + user);
    if (postgres) {
      admin.execute("grant usage on schema " + schema + " to " + user);
    }
    for (String table :
        admin.queryForList(
            "select table_name from information_schema.tables where table_schema = ?",
            String.class,
            schema)) {
      admin.execute("grant select, insert, update, delete on " + table + " to " + user);
    }
    return user;
  }

  private void dropUser(TestDatabase database, String user) {
    if (database == TestDatabase.POSTGRESQL) {
      direct(database).execute("drop owned by " + user);
    }
    direct(database).execute("drop user " + user);
  }
}
