package io.timewheel.spring.durable;

import static io.timewheel.spring.durable.Formats.LATE;
import static io.timewheel.spring.durable.Formats.ODD_KEY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.timewheel.spring.durable.internal.jdbc.Database;
import io.timewheel.spring.durable.internal.jdbc.OwnConnection;
import io.timewheel.spring.durable.internal.jdbc.dialect.TablePrefix;
import io.timewheel.spring.durable.internal.jdbc.schema.Schema;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.h2.store.fs.rec.FilePathRec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.SpringBootVersion;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** Earlier stored formats, with timers in every state. Format 1 had only two databases. */
class UpgradeTest extends OnDatabases {
  private static final String NEVER = "timewheel.durable.initialize-schema=never";

  static class Recipient {
    final List<String> calls = new CopyOnWriteArrayList<>();

    @DurableHandler("parcel")
    void receive(String key, List<DurableTimersTest.Parcel> payload) {
      calls.add(key + "=" + payload.get(0).text());
    }
  }

  static Stream<Arguments> earlierFormats() {
    return Stream.concat(
        Stream.of(TestDatabase.H2, TestDatabase.POSTGRESQL)
            .map(database -> Arguments.of(database, 1)),
        Stream.of(TestDatabase.values()).map(database -> Arguments.of(database, 2)));
  }

  static Stream<Arguments> earlierFormatsAndNone() {
    return Stream.concat(
        earlierFormats(),
        Stream.of(TestDatabase.values()).map(database -> Arguments.of(database, 0)));
  }

  private Formats formats(TestDatabase database) {
    return new Formats(database, direct(database));
  }

  /**
   * Writes tables of a format, and returns a check that they have become current and lost nothing.
   */
  private static Consumer<Formats> write(Formats formats, int format) {
    formats.write(0);
    formats.run("schema-v3");
    List<String> fresh = formats.definition();
    formats.write(format);
    List<String> before = format == 2 ? formats.timers() : List.of();
    return upgraded -> {
      assertThat(upgraded.definition()).contains("version [3]").containsExactlyElementsOf(fresh);
      if (format == 1) {
        assertFormatOneIsWhole(upgraded.jdbc());
      } else {
        assertThat(upgraded.timers()).isEqualTo(before);
      }
    };
  }

  private static void assertFormatOneIsWhole(JdbcTemplate jdbc) {
    assertThat(
            jdbc.queryForList(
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

  /** What a start with {@code initialize-schema=always} does, in far less time. */
  private static void initialize(DataSource dataSource) {
    Database database = Database.at(dataSource, new TablePrefix("timewheel_"));
    try (OwnConnection connection = database.connect()) {
      new Schema(database, connection).initialize();
    }
  }

  @OnEveryDatabase
  void everyTimerOfFormatTwoGoesOnAsItWouldHave(TestDatabase database) {
    formats(database).write(2);
    App app = start(database, Recipient.class);
    List<String> calls = app.bean(Recipient.class).calls;
    app.awaitCounts(3, 0, 1);
    assertThat(calls)
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(
                    "overdue",
                    "retrying",
                    "suspect",
                    "running",
                    "moved",
                    "given back",
                    "yearly",
                    "yearly, running")
                .map(key -> key + "=for " + key)
                .toList());
    assertThat(app.timers().find("parcel", "yearly").orElseThrow().dueAt().toString())
        .endsWith("-06-01T10:00:00Z");
    assertThat(app.timers().find("parcel", ODD_KEY).orElseThrow().dueAt()).isEqualTo(LATE);
    assertThat(app.timers().find("parcel", "parked").orElseThrow())
        .extracting(DurableTimer::attempts, DurableTimer::lastError)
        .containsExactly(2, "java.io.IOException: déjà vu");
    assertThat(app.timers().retry("parcel", "parked")).isTrue();
    eventually().until(() -> calls.contains("parked=for parked"));
  }

  @ParameterizedTest
  @EnumSource(names = {"H2", "POSTGRESQL"})
  void everyTimerOfFormatOneGoesOnAsItWouldHave(TestDatabase database) {
    formats(database).write(1);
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
    formats(database).write(1);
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
    formats(database).write(1);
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
  @MethodSource("earlierFormats")
  void instancesMayStartTogether(TestDatabase database, int format) {
    Consumer<Formats> isWhole = write(formats(database), format);
    SchemaTest.startTogether(this, database);
    isWhole.accept(formats(database));
  }

  @ParameterizedTest
  @MethodSource("earlierFormatsAndNone")
  void aPoolOfOneIsEnough(TestDatabase database, int format) {
    Consumer<Formats> isWhole = write(formats(database), format);
    start(database, NoHandlers.class, "spring.datasource.hikari.maximum-pool-size=1");
    isWhole.accept(formats(database));
  }

  @ParameterizedTest
  @MethodSource("earlierFormatsAndNone")
  void aStartThatIsCutShortAtAnyStepIsFinishedByTheNext(TestDatabase database, int format)
      throws SQLException {
    // On one connection, which also keeps an H2 file open.
    try (Connection connection = direct(database).getDataSource().getConnection()) {
      var formats =
          new Formats(database, new JdbcTemplate(new SingleConnectionDataSource(connection, true)));
      Consumer<Formats> isWhole = write(formats, format);
      DataSource dataSource = direct(database).getDataSource();
      for (int steps = 0; ; steps++) {
        DataSource failing = failingAfter(steps, dataSource);
        Throwable failure = catchThrowable(() -> initialize(failing));
        initialize(dataSource);
        isWhole.accept(formats);
        if (failure == null) {
          assertThat(steps).isGreaterThan(5);
          return;
        }
        assertThat(failure).hasStackTraceContaining("killed");
        formats.write(format);
      }
    }
  }

  /** Refuses every statement after so many changes, which leaves no chance to clean up. */
  private static DataSource failingAfter(int steps, DataSource target) {
    var stepsLeft = new AtomicInteger(steps);
    Tap tap = new Tap();
    tap.listen(
        statement -> {
          boolean isChange = !statement.matches("(?s)(select|show|set|committed).*");
          if (stepsLeft.addAndGet(isChange ? -1 : 0) < 0) {
            throw new SQLException("killed", "08006");
          }
        });
    return (DataSource) tap.postProcessAfterInitialization(target, "dataSource");
  }

  /** An embedded H2 dies with the application, which can be in the middle of a statement. */
  @Test
  void anH2FileThatIsLeftAtAnyWriteOfTheUpgradeIsWhole() throws IOException {
    String url = url(TestDatabase.H2);
    Consumer<Formats> isWhole = write(formats(TestDatabase.H2), 2);
    List<byte[]> files = new CopyOnWriteArrayList<>();
    FilePathRec.register();
    FilePathRec.setRecorder(
        (operation, file, data, position) -> {
          try {
            files.add(Files.readAllBytes(directory.resolve("timers.mv.db")));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
    try {
      // With a delay, H2 writes at any of the moments at which it does without.
      initialize(
          new DriverManagerDataSource(
              url.replace(":file:", ":rec:") + ";WRITE_DELAY=0", "sa", null));
    } finally {
      FilePathRec.setRecorder(null);
    }
    assertThat(files).hasSizeGreaterThan(10);
    for (byte[] file : files) {
      Files.write(directory.resolve("copy.mv.db"), file);
      var copy =
          new DriverManagerDataSource(
              url.replace("timers;", "copy;") + ";DB_CLOSE_DELAY=-1;MAX_COMPACT_TIME=0",
              "sa",
              null);
      try {
        initialize(copy);
        isWhole.accept(new Formats(TestDatabase.H2, new JdbcTemplate(copy)));
      } finally {
        new JdbcTemplate(copy).execute("shutdown immediately");
      }
    }
  }

  @ParameterizedTest
  @MethodSource("earlierFormats")
  void withoutLeaveToUpgradeStartUpNamesTheScripts(TestDatabase database, int format) {
    Formats formats = formats(database);
    Consumer<Formats> isWhole = write(formats, format);
    for (int from = format; from < 3; from++) {
      String script = "upgrade-v" + from + "-to-v" + (from + 1);
      assertThatThrownBy(() -> start(database, NoHandlers.class, NEVER))
          .hasMessageContainingAll(
              "Stored format " + from,
              "run io/timewheel/spring/durable/" + Formats.script(database, script),
              Formats.script(database, "upgrade-v2-to-v3"),
              "initialize-schema=always");
      formats.run(script);
    }
    assertThat(start(database, NoHandlers.class, NEVER).timers().isSetUp()).isTrue();
    isWhole.accept(formats);
  }

  @OnEveryDatabase
  void aScriptThatIsRunAgainHarmsNothing(TestDatabase database) {
    Formats formats = formats(database);
    formats.write(2);
    formats.run("upgrade-v2-to-v3");
    formats.jdbc().update("update timewheel_timers set claim_number = 5");
    var unused = catchThrowable(() -> formats.run("upgrade-v2-to-v3"));
    assertThat(start(database, NoHandlers.class, NEVER).timers().isSetUp()).isTrue();
    assertThat(formats.jdbc().queryForList("select claim_number from timewheel_timers", Long.class))
        .hasSize(11)
        .containsOnly(5L);
  }

  @ParameterizedTest
  @EnumSource(names = {"H2", "POSTGRESQL"})
  void anUpgradedTableShutsOutFormatOne(TestDatabase database) {
    formats(database).write(1);
    App app = start(database, NoHandlers.class);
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
