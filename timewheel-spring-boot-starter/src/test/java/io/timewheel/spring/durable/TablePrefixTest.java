package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jdbc.BadSqlGrammarException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Transactional;

/** Tables with other names, or in another schema. */
@ExtendWith(OutputCaptureExtension.class)
class TablePrefixTest extends OnDatabases {
  private static final String PREFIX = "timewheel.durable.table-prefix=";

  private final String schema = "billing_" + UUID.randomUUID().toString().substring(0, 8);

  static class Work {
    private final JdbcTemplate jdbc;

    Work(JdbcTemplate jdbc) {
      this.jdbc = jdbc;
    }

    @DurableHandler("plain")
    void plain(String key) {
      if (key.equals("bad")) {
        throw new ParkTimerException("on purpose");
      }
      jdbc.update("insert into done values (?)", key);
    }

    @DurableHandler("joint")
    @Transactional(isolation = Isolation.READ_COMMITTED)
    public void joint(String key) {
      jdbc.update("insert into done values (?)", key);
    }

    @DurableHandler("snapshot")
    @Transactional(isolation = Isolation.REPEATABLE_READ)
    public void snapshot(String key) {
      jdbc.update("insert into done values (?)", key);
    }

    @DurableScheduled(name = "yearly", cron = "@yearly")
    void yearly() {
      jdbc.update("insert into done values ('yearly')");
    }
  }

  @OnEveryDatabase
  void everythingWorksWithOtherNames(TestDatabase database, CapturedOutput log) {
    // As long as it may be, and with the default inside.
    useEverything(database, "Billing_timewheel_timers_" + "x".repeat(14) + "_", log);
  }

  @OnEveryDatabase
  void everythingWorksInAnotherSchema(TestDatabase database, CapturedOutput log) {
    direct(database).execute("create schema " + schema);
    useEverything(database, schema + ".tw_", log);
  }

  private void useEverything(TestDatabase database, String prefix, CapturedOutput log) {
    direct(database).execute("create table done (what varchar(20))");
    App app = start(database, Work.class, PREFIX + prefix);
    DurableTimers timers = app.timers();

    timers.pause("plain");
    assertThat(timers.isPaused("plain")).isTrue();
    timers.scheduleAll("plain", List.of(NewTimer.of("a", FAR), NewTimer.of("bad", Instant.EPOCH)));
    timers.schedule("plain", "a", Instant.EPOCH);
    app.transaction(Isolation.REPEATABLE_READ)
        .executeWithoutResult(
            status -> {
              assertThat(timers.scheduleIfAbsent("plain", "cancelled", Instant.EPOCH)).isTrue();
              assertThat(timers.cancel("plain", "cancelled")).isTrue();
              assertThat(timers.cancel("plain", "missing")).isFalse();
            });
    timers.schedule("plain", "orphan", Instant.EPOCH);
    app.jdbc()
        .update(
            "update "
                + prefix
                + "timers set status = 'running', claimed_by = 'dead' where timer_key = 'orphan'");
    timers.resume("plain");
    timers.schedule("joint", "joint", Instant.EPOCH);
    timers.schedule("snapshot", "snapshot", Instant.EPOCH);
    timers.scheduleRecurring("snapshot", "series", Duration.ofDays(100));
    assertThat(timers.runNow("snapshot", "series")).isTrue();
    eventually().until(() -> !timers.history("snapshot", "series", 1).isEmpty());
    app.awaitCounts(2, 0, 1);
    assertThat(app.jdbc().queryForList("select what from done", String.class))
        .containsExactlyInAnyOrder("a", "orphan", "joint", "snapshot", "series");

    DurableTimer parked = timers.find("plain", "bad").orElseThrow();
    assertThat(timers.list("plain", DurableTimer.State.PARKED, null, 9)).containsExactly(parked);
    assertThat(timers.list("plain", DurableTimer.State.PARKED, parked, 9)).isEmpty();
    assertThat(timers.history("plain", 9))
        .extracting(DurableRun::key)
        .containsExactlyInAnyOrder("bad", "orphan");

    app.clock().shift(Duration.ofDays(15));
    assertThat(timers.retryAll("plain")).isEqualTo(1);
    eventually()
        .untilAsserted(
            () ->
                assertThat(timers.history("plain", 9))
                    .singleElement()
                    .matches(run -> run.started().isAfter(Instant.now())));

    assertThat(log).doesNotContain("will keep trying", "BadSqlGrammarException");
    assertThatThrownBy(() -> app.jdbc().execute("select 1 from timewheel_timers"))
        .isInstanceOf(BadSqlGrammarException.class);
  }

  @OnEveryDatabase
  void twoPrefixesInOneSchemaShareNothing(TestDatabase database) {
    App first = start(database, Gate.class);
    List<String> alone = new Formats(database, direct(database)).definition();
    App second = start(database, Gate.class, PREFIX + "other_");
    assertThat(new Formats(database, direct(database)).definition()).containsAll(alone);
    if (database == TestDatabase.POSTGRESQL || database == TestDatabase.H2) {
      // Here an index's name belongs to the schema, and "if not exists" would pass over a clash.
      assertThat(indexes(database, "other%")).isEqualTo(indexes(database, "timewheel%"));
    }

    first.timers().pause("job");
    first.timers().schedule("job", "key", Instant.EPOCH);
    first.timers().schedule("job", "first", Instant.EPOCH);
    second.timers().schedule("job", "key", Instant.EPOCH);
    second.bean(Gate.class).awaitStarted("key");
    assertThat(second.timers().cancel("job", "first")).isFalse();
    assertThat(first.timers().cancel("job", "key")).isTrue();
    first.timers().resume("job");
    first.bean(Gate.class).awaitStarted("first");
    assertThat(second.timers().find("job", "key")).isPresent();
  }

  private int indexes(TestDatabase database, String tables) {
    String all =
        database == TestDatabase.H2
            ? "information_schema.indexes where lower(table_name) like ?"
            : "pg_indexes where schemaname = current_schema and tablename like ?";
    return direct(database).queryForObject("select count(*) from " + all, Integer.class, tables);
  }

  @OnEveryDatabase
  void tablesInAnotherSchemaAreUpgradedThere(TestDatabase database) {
    var formats = new Formats(database, direct(database));
    boolean hadFormatOne = database == TestDatabase.H2 || database == TestDatabase.POSTGRESQL;
    formats.write(hadFormatOne ? 1 : 2);
    String home =
        formats
            .jdbc()
            .queryForObject(
                hadFormatOne ? "select current_schema" : "select database()", String.class);
    formats.jdbc().execute("create schema " + schema);
    String elsewhere =
        database == TestDatabase.H2
            ? url(database) + ";SCHEMA=" + schema
            : url(database).replace(home, schema);

    App app =
        start(
            database,
            NoHandlers.class,
            "spring.datasource.url=" + elsewhere,
            PREFIX + home + ".timewheel_");
    assertThat(app.timers().parked("parcel", 9)).containsExactly("parked");
    List<String> upgraded = formats.definition();
    formats.write(0);
    formats.run("schema-v3");
    assertThat(upgraded).isEqualTo(formats.definition());
  }

  @OnEveryDatabaseWithItsOwnDriver
  void aPrefixMayBeWrittenAsPeopleDo(TestDatabase database) {
    String upper = schema.toUpperCase(Locale.ROOT);
    direct(database).execute("create schema " + upper);
    start(database, NoHandlers.class, PREFIX + "${none: " + upper + ".TW_ }")
        .timers()
        .schedule("job", "key", FAR);
    start(database, NoHandlers.class, PREFIX + upper + ".").timers().schedule("job", "key", FAR);
    for (String table : List.of(".TW_timers", ".timewheel_timers")) {
      assertThat(direct(database).queryForList("select name from " + upper + table, String.class))
          .containsExactly("job");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        ".",
        ".tw_",
        "a.b.tw_",
        "my-app_",
        "my app_",
        "1tw_",
        "\"billing\".tw_",
        "tw_; --",
        "é_",
        "a_prefix_that_is_longer_than_forty_signs_"
      })
  void aPrefixThatIsNoPlainNameStopsStartUp(String prefix) {
    assertThatThrownBy(() -> start(TestDatabase.H2, Gate.class, PREFIX + prefix))
        .hasStackTraceContaining("timewheel.durable.table-prefix")
        .hasStackTraceContaining("such as billing.timewheel_");
  }

  @OnEveryDatabase
  void adviceSaysWhereAndUnderWhichNamesToRunTheScript(TestDatabase database) {
    url(database);
    for (String mode : List.of("never", "always")) {
      assertThatThrownBy(
              () ->
                  start(
                      database,
                      Gate.class,
                      PREFIX + schema + ".tw_",
                      "timewheel.durable.initialize-schema=" + mode))
          .hasStackTraceContaining(
              "the tables tw_* of the durable timers in schema '" + schema + "'")
          .hasStackTraceContaining("in that schema, with tw_ for every timewheel_");
    }
  }
}
