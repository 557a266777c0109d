package io.timewheel.spring.durable;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.timewheel.spring.Apps;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import org.springframework.core.io.ClassPathResource;

/** The shipped scripts under Flyway and Liquibase, as Boot sets those up. */
class MigrationToolsTest extends OnDatabases {
  private static final String PREFIX = "timewheel.durable.table-prefix=";

  private final String schema = "billing_" + UUID.randomUUID().toString().substring(0, 8);

  @OnEveryDatabaseWithItsOwnDriver
  void flywayMakesTheTablesInItsOwnSchema(TestDatabase database) throws IOException {
    // Flyway quotes the name, and H2 reads one without quotes as upper case.
    String flyways = database == TestDatabase.H2 ? schema.toUpperCase(Locale.ROOT) : schema;
    String schemas = "spring.flyway.schemas=" + flyways;
    List<String> flyway = flyway(database, "timewheel_", "schema-v3");
    String home =
        direct(database)
            .queryForObject(
                hadFormatOne(database) ? "select current_schema" : "select database()",
                String.class);

    assertThatThrownBy(() -> deliverOne(database, flyway, schemas))
        .hasStackTraceContaining("in schema '" + home + "'")
        .satisfies(
            failure ->
                assertThat(failure.getMessage() + failure.getCause())
                    .containsSubsequence("table-prefix", "schema-v3", "initialize-schema"));
    deliverOne(database, flyway, schemas, PREFIX + schema + ".timewheel_");
  }

  @OnEveryDatabaseWithItsOwnDriver
  void flywayMakesTablesWithOtherNames(TestDatabase database) throws IOException {
    deliverOne(database, flyway(database, "tw_", "schema-v3"), PREFIX + "tw_");
  }

  @OnEveryDatabaseWithItsOwnDriver
  void flywayUpgrades(TestDatabase database) throws IOException {
    assertUpgrades(database, flyway(database, "timewheel_", upgrades(database)));
  }

  @OnEveryDatabaseWithItsOwnDriver
  void liquibaseMakesTablesWithOtherNamesInItsOwnSchema(TestDatabase database) throws IOException {
    direct(database).execute("create schema " + schema);
    // Only on PostgreSQL does Liquibase apply its default schema to plain SQL.
    String inSchema =
        switch (database) {
          case POSTGRESQL -> "default-schema=" + schema;
          case H2 -> "url=" + url(database) + ";USER=sa;SCHEMA=" + schema;
          default -> "url=" + url(database).replaceFirst("test_\\w+", schema);
        };
    deliverOne(
        database,
        liquibase(database, "tw_", "schema-v3"),
        "spring.liquibase." + inSchema,
        PREFIX + schema + ".tw_");
  }

  @OnEveryDatabaseWithItsOwnDriver
  void liquibaseUpgrades(TestDatabase database) throws IOException {
    assertUpgrades(database, liquibase(database, "timewheel_", upgrades(database)));
  }

  private static boolean hadFormatOne(TestDatabase database) {
    return database == TestDatabase.H2 || database == TestDatabase.POSTGRESQL;
  }

  private static String[] upgrades(TestDatabase database) {
    return hadFormatOne(database)
        ? new String[] {"upgrade-v1-to-v2", "upgrade-v2-to-v3"}
        : new String[] {"upgrade-v2-to-v3"};
  }

  /** Start-up stops if it checks the tables before the tool has upgraded them. */
  private void assertUpgrades(TestDatabase database, List<String> tool) {
    var formats = new Formats(database, direct(database));
    formats.write(hadFormatOne(database) ? 1 : 2);
    deliverOne(
        database,
        tool,
        "spring.flyway.baseline-on-migrate=true",
        "spring.flyway.baseline-version=0");
    assertThat(formats.timers())
        .filteredOn(timer -> timer.contains("parcel"))
        .hasSize(hadFormatOne(database) ? 7 : 11);
  }

  private List<String> flyway(TestDatabase database, String names, String... scripts)
      throws IOException {
    Path folder = Files.createDirectory(directory.resolve("migration"));
    for (int i = 0; i < scripts.length; i++) {
      Files.writeString(
          folder.resolve("V" + (i + 1) + "__timers.sql"), text(database, names, scripts[i]));
    }
    return List.of("spring.flyway.enabled=true", "spring.flyway.locations=filesystem:" + folder);
  }

  private List<String> liquibase(TestDatabase database, String names, String... scripts)
      throws IOException {
    StringBuilder log = new StringBuilder("databaseChangeLog:\n");
    for (String script : scripts) {
      Files.writeString(directory.resolve(script + ".sql"), text(database, names, script));
      log.append(
          """
          - changeSet:
              id: %s
              author: test
              changes:
              - sqlFile: {path: %s.sql, relativeToChangelogFile: true}
          """
              .formatted(script, script));
    }
    Path file = Files.writeString(directory.resolve("changelog.yaml"), log);
    return List.of("spring.liquibase.enabled=true", "spring.liquibase.change-log=file:" + file);
  }

  private static String text(TestDatabase database, String names, String script)
      throws IOException {
    return new ClassPathResource(Formats.script(database, script), DurableTimers.class)
        .getContentAsString(UTF_8)
        .replace("timewheel_", names);
  }

  private void deliverOne(TestDatabase database, List<String> tool, String... more) {
    List<String> settings =
        new ArrayList<>(List.of(settings(database, Databases.with(tool, more))));
    settings.removeIf(setting -> setting.contains("initialize-schema"));
    try (App app =
        new App(Apps.startWith("datasource", Gate.class, settings.toArray(String[]::new)))) {
      app.bean(Gate.class).open();
      app.timers().schedule("job", "key", Instant.EPOCH);
      app.bean(Gate.class).awaitStarted("key");
    }
  }
}
