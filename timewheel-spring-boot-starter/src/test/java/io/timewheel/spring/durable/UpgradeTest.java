package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.annotation.Bean;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** Stored format 1, with rows in every state as its code wrote them. It had only two databases. */
class UpgradeTest extends OnDatabases {
  private static final Instant LATE = Instant.parse("9000-01-01T00:00:00.123456Z");
  private static final String ODD_KEY = "é:'; --%_😀 ";

  static class Recipient {
    final List<String> calls = new CopyOnWriteArrayList<>();

    @DurableHandler("parcel")
    void receive(String key, List<DurableTimersTest.Parcel> payload) {
      calls.add(key + "=" + payload.get(0).text());
    }
  }

  private static String suffix(TestDatabase database) {
    return database.name().toLowerCase(Locale.ROOT) + ".sql";
  }

  private void run(TestDatabase database, String script) {
    var populator =
        new ResourceDatabasePopulator(new ClassPathResource(script, DurableTimers.class));
    populator.setSqlScriptEncoding("UTF-8");
    populator.execute(direct(database).getDataSource());
  }

  private void writeFormatOne(TestDatabase database) {
    direct(database).execute("drop table if exists timewheel_timers, timewheel_instances");
    run(database, "schema-v1.sql");
    run(database, "format-1-rows-" + suffix(database));
    if (database == TestDatabase.H2) {
      direct(database).execute("set write_delay 0");
    }
  }

  private static void assertWhole(App app) {
    assertThat(
            app.jdbc()
                .queryForList(
                    "select concat(name, '/', timer_key, '/', status, '/', attempts) from timewheel_timers",
                    String.class))
        .containsExactlyInAnyOrder(
            "parcel/parked/parked/2",
            "parcel/retrying/waiting/1",
            "parcel/overdue/waiting/0",
            "parcel/left:by a crash/running/0",
            "parcel/moved/moved/0",
            "parcel/cancelled/cancelled/0",
            "parcel/" + ODD_KEY + "/waiting/0",
            "n".repeat(64) + "/" + "k".repeat(200) + "/waiting/0");
  }

  @ParameterizedTest
  @EnumSource(names = {"H2", "POSTGRESQL"})
  void everyTimerGoesOnAsItWouldHave(TestDatabase database) {
    writeFormatOne(database);
    App app = start(database, Recipient.class);
    app.clock().stopAt(LATE.minusNanos(1_000));
    List<String> calls = app.bean(Recipient.class).calls;
    app.awaitCounts(2, 0, 1);
    assertThat(calls)
        .containsExactlyInAnyOrder(
            "overdue=overdue", "retrying=retrying", "left:by a crash=old", "moved=moved");
    calls.clear();
    assertThat(app.timers().retry("parcel", "parked")).isTrue();
    app.clock().stopAt(LATE);
    app.awaitCounts(1, 1, 0);
    assertThat(calls).containsExactlyInAnyOrder("parked=parked", ODD_KEY + "=héllo");
  }

  /** On Boot 4, format 1 passed over a Jackson 2 mapper, and with it the naming of fields. */
  @ParameterizedTest
  @EnumSource(names = {"H2", "POSTGRESQL"})
  void aPayloadIsReadByTheMapperThatWroteIt(TestDatabase database) {
    writeFormatOne(database);
    String field = SpringBootVersion.getVersion().startsWith("3.") ? "first_name" : "firstName";
    direct(database)
        .update(
            "update timewheel_timers set task_instance = 'person:old', task_data = ? where task_instance = 'parcel:overdue'",
            (Object) ("{\"" + field + "\":\"Ann\",\"visits\":1}").getBytes(StandardCharsets.UTF_8));
    App app = start(database, PayloadTest.OnlyJackson2.class);
    app.clock().stopAt(LATE.minusNanos(1_000));
    app.timers().schedule("person", "new", Instant.EPOCH, Map.of("first_name", "Bob", "visits", 2));

    var payloads = app.bean(PayloadTest.Recipient.class).payloads;
    await()
        .untilAsserted(
            () ->
                assertThat(payloads)
                    .containsExactlyInAnyOrder(
                        new PayloadTest.Person("Ann", 1), new PayloadTest.Person("Bob", 2)));
  }

  /** Format 1 left a row so when it could not store the end of its run. */
  @ParameterizedTest
  @EnumSource(names = {"H2", "POSTGRESQL"})
  void aMoveOrCancelThatNobodyHoldsIsCarriedOut(TestDatabase database) {
    writeFormatOne(database);
    direct(database)
        .update(
            "update timewheel_timers set picked = false, picked_by = null where state in ('moved', 'cancelled')");
    App app = start(database, Recipient.class);
    app.clock().stopAt(LATE.minusNanos(1_000));
    app.awaitCounts(2, 0, 1);
    assertThat(app.bean(Recipient.class).calls)
        .containsExactlyInAnyOrder(
            "overdue=overdue", "retrying=retrying", "left:by a crash=old", "moved=moved");
  }

  @ParameterizedTest
  @EnumSource(names = {"H2", "POSTGRESQL"})
  void instancesMayStartTogether(TestDatabase database) {
    writeFormatOne(database);
    SchemaTest.startTogether(this, database).forEach(UpgradeTest::assertWhole);
  }

  /** Stops at a chosen step of the upgrade, with no chance to clean up. */
  static class Interrupted {
    static final AtomicInteger stepsLeft = new AtomicInteger();

    @Bean
    static BeanPostProcessor interrupter(ObjectProvider<Tap> taps) {
      return Tap.fromTheStart(
          taps,
          statement -> {
            if (!statement.startsWith("select") && stepsLeft.decrementAndGet() < 0) {
              throw new SQLException("killed", "08006");
            }
          });
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"H2", "POSTGRESQL"})
  void anUpgradeCutShortAtAnyStepIsFinishedByTheNextStart(TestDatabase database) {
    for (int steps = 0; ; steps++) {
      writeFormatOne(database);
      Interrupted.stepsLeft.set(steps);
      Throwable failure =
          catchThrowable(
              () ->
                  start(database, Interrupted.class, "logging.level.org.springframework.boot=off")
                      .close());
      try (App next =
          start(database, NoHandlers.class, "logging.level.org.springframework.boot=info")) {
        assertWhole(next);
      }
      if (failure == null) {
        assertThat(steps).isGreaterThan(6);
        return;
      }
      assertThat(failure).hasStackTraceContaining("killed");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"H2", "POSTGRESQL"})
  void withoutLeaveToUpgradeStartUpNamesTheScript(TestDatabase database) {
    writeFormatOne(database);
    String script = "upgrade-v1-to-v2-" + suffix(database);
    String byDefault = "timewheel.durable.initialize-schema=embedded";
    assertThatThrownBy(() -> start(database, NoHandlers.class, byDefault))
        .hasMessageContaining("io/timewheel/spring/durable/" + script);
    run(database, script);
    assertWhole(start(database, NoHandlers.class, byDefault));
  }

  @ParameterizedTest
  @EnumSource(names = {"H2", "POSTGRESQL"})
  void anUpgradedTableIsLikeANewOneAndShutsOutTheOldVersion(TestDatabase database) {
    App app = start(database, NoHandlers.class);
    Supplier<List<Map<String, Object>>> columns =
        () ->
            app.jdbc()
                .queryForList(
                    "select table_name, column_name, data_type, character_maximum_length, collation_name, is_nullable, column_default from information_schema.columns"
                        + " where table_schema = current_schema order by table_name, column_name");
    List<Map<String, Object>> fresh = columns.get();
    writeFormatOne(database);
    start(database, NoHandlers.class);
    assertThat(columns.get()).isNotEmpty().isEqualTo(fresh);
    // Format 1 reads the first of these at start-up, and one of the others in every statement.
    for (String column : List.of("state", "task_instance", "picked")) {
      assertThatThrownBy(() -> app.jdbc().execute("select " + column + " from timewheel_timers"))
          .isInstanceOf(DataAccessException.class);
    }
    if (database == TestDatabase.H2) {
      assertThat(
              app.jdbc()
                  .queryForList(
                      "select setting_value from information_schema.settings where setting_name = 'WRITE_DELAY'",
                      String.class))
          .containsOnly("500");
    }
  }
}
