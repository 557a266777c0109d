package io.timewheel.spring.durable;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.UUID;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** The supported databases. A test on a server is skipped unless a variable gives its URL. */
enum TestDatabase {
  H2(null, null),
  POSTGRESQL(Databases.POSTGRES, "POSTGRES_RESTART"),
  MARIADB("MARIADB_URL", "MARIADB_RESTART"),

  MARIADB_WITH_MYSQL_DRIVER("MARIADB_MYSQL_DRIVER_URL", "MARIADB_RESTART"),
  MYSQL("MYSQL_URL", "MYSQL_RESTART");

  private final String urlVariable;
  private final String restartVariable;

  TestDatabase(String urlVariable, String restartVariable) {
    this.urlVariable = urlVariable;
    this.restartVariable = restartVariable;
  }

  /** Returns the URL of a new, empty database. */
  String create(Path directory) {
    return this == H2
        ? "jdbc:h2:file:"
            + directory.resolve("timers")
            + ";DB_CLOSE_ON_EXIT=FALSE;LOCK_TIMEOUT=20000"
        : createOnServer();
  }

  /** The server is a throw-away one, so the schema is left behind. */
  String createOnServer() {
    String url = System.getenv(urlVariable);
    assumeTrue(url != null, urlVariable + " is not set");
    String schema = "test_" + UUID.randomUUID().toString().replace('-', '_');
    new JdbcTemplate(new DriverManagerDataSource(url)).execute("create schema " + schema);
    return this == POSTGRESQL
        ? url + "&currentSchema=" + schema
        : url.replace("/?", "/" + schema + "?");
  }

  boolean isMariaDb() {
    return this == MARIADB || this == MARIADB_WITH_MYSQL_DRIVER;
  }

  /** A shell command that crashes and restarts the server, or null. */
  String restartCommand() {
    return System.getenv(restartVariable);
  }
}
