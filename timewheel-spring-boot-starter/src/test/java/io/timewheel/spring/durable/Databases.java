package io.timewheel.spring.durable;

import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;

/** An empty database for each test, as the settings that lead to it. */
public final class Databases {
  /** Names the JDBC URL, user included, of a PostgreSQL server that the tests may use. */
  public static final String POSTGRES = "POSTGRES_URL";

  private Databases() {}

  static List<String> h2(Path directory) {
    return settings(
        "jdbc:h2:file:"
            + directory.resolve("timers")
            + ";DB_CLOSE_ON_EXIT=FALSE;LOCK_TIMEOUT=20000");
  }

  /** A new schema. The server is a throw-away one, so the schema is left behind. */
  public static List<String> postgres() {
    String url = System.getenv(POSTGRES);
    String schema = "test_" + UUID.randomUUID().toString().replace('-', '_');
    new JdbcTemplate(new org.springframework.jdbc.datasource.DriverManagerDataSource(url))
        .execute("create schema " + schema);
    return settings(url + "&currentSchema=" + schema);
  }

  public static String[] with(List<String> settings, String... more) {
    return Stream.concat(settings.stream(), Stream.of(more)).toArray(String[]::new);
  }

  private static List<String> settings(String url) {
    return List.of("spring.datasource.url=" + url, "timewheel.durable.initialize-schema=always");
  }
}
