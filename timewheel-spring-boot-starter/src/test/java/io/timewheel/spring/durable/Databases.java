package io.timewheel.spring.durable;

import java.util.List;
import java.util.stream.Stream;

/** Settings that lead to an empty database. */
public final class Databases {
  /** Names the JDBC URL, user included, of a PostgreSQL server that the tests may use. */
  public static final String POSTGRES = "POSTGRES_URL";

  private Databases() {}

  public static List<String> postgres() {
    return settings(TestDatabase.POSTGRESQL.createOnServer());
  }

  public static String[] with(List<String> settings, String... more) {
    return Stream.concat(settings.stream(), Stream.of(more)).toArray(String[]::new);
  }

  static List<String> settings(String url) {
    return List.of("spring.datasource.url=" + url, "timewheel.durable.initialize-schema=always");
  }
}
