package io.timewheel.spring.durable;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.spring.ChildJvm;
import io.timewheel.spring.durable.Shop.Order;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** The last release of stored format 2, in a JVM of its own, beside this one and after it. */
@EnabledIfEnvironmentVariable(
    named = "PREVIOUS_RELEASE",
    matches = ".+",
    disabledReason = "PREVIOUS_RELEASE is not set: see .ci/previous-release")
class PreviousReleaseTest extends OnDatabases {
  private static final String DELIVERED =
      "create table delivered (what varchar(40), version varchar(3))";

  private JdbcTemplate jdbc;
  private int commands;

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB", "MYSQL"})
  void bothVersionsWorkSideBySideAndTheOldCanReturn(TestDatabase database) throws Exception {
    jdbc = direct(database);
    jdbc.execute(DELIVERED);
    App app;
    try (ChildJvm old = launch(database)) {
      ask(old, "start " + url(database));
      ask(old, "schedule order held-by-old " + Instant.EPOCH);
      ask(old, "repeat for-new series-of-old");
      ask(old, "load");
      awaitDelivered("old", "held-by-old");
      awaitDelivered("old", "load-10");

      app = start(database, Shop.New.class);
      changeEachOthersTimers(old, app.timers());
      int placed = Integer.parseInt(ask(old, "unload"));
      eventually()
          .untilAsserted(
              () ->
                  assertThat(jdbc.queryForList("select what from delivered", String.class))
                      .containsAll(IntStream.range(0, placed).mapToObj(i -> "load-" + i).toList()));

      String held = holdOne(app.timers());
      app.tap().cut();
      awaitDelivered("old", held);
      app.tap().mend();
    }
    awaitDelivered("new", "held-by-old");
    app.timers().schedule("for-old", "left", Instant.EPOCH, Order.of("left"));
    app.close();

    rollBack(database);
  }

  /** H2 is for one instance, so the versions take turns. */
  @Test
  void onH2TheOldVersionCanReturn() throws Exception {
    TestDatabase database = TestDatabase.H2;
    jdbc = direct(database);
    jdbc.execute(DELIVERED);
    try (ChildJvm old = launch(database)) {
      ask(old, "start " + url(database));
      ask(old, "schedule for-new from-old " + Instant.EPOCH);
    }
    try (App app = start(database, Shop.New.class)) {
      awaitDelivered("new", "from-old");
      app.timers().schedule("for-old", "left", Instant.EPOCH, Order.of("left"));
    }
    rollBack(database);
  }

  private void changeEachOthersTimers(ChildJvm old, DurableTimers timers) throws IOException {
    timers.schedule("for-old", "from-new", Instant.EPOCH, Order.of("from-new"));
    timers.scheduleRecurring(
        "for-old", "series-of-new", "* * * * * *", ZoneOffset.UTC, Order.of("series-of-new"));
    ask(old, "schedule for-new from-old " + Instant.EPOCH);

    timers.schedule("for-new", "moved-by-old", FAR, null);
    ask(old, "schedule for-new moved-by-old " + Instant.EPOCH);
    ask(old, "schedule for-old moved-by-new " + FAR);
    timers.schedule("for-old", "moved-by-new", Instant.EPOCH, Order.of("moved-by-new"));

    timers.schedule("order", "cancelled", FAR, null);
    assertThat(ask(old, "cancel order cancelled")).isEqualTo("true");
    assertThat(timers.find("order", "cancelled")).isEmpty();
    ask(old, "schedule order cancelled " + FAR);
    assertThat(timers.cancel("order", "cancelled")).isTrue();
    assertThat(ask(old, "cancel order cancelled")).isEqualTo("false");

    Stream.of("from-new", "moved-by-new").forEach(key -> awaitDelivered("old", key));
    Stream.of("from-old", "moved-by-old").forEach(key -> awaitDelivered("new", key));
    eventually()
        .until(
            () -> deliveries("old", "series-of-new") > 1 && deliveries("new", "series-of-old") > 1);
  }

  /**
   * Returns the key of a timer whose handler hangs in the new version. The old may get one first.
   */
  private String holdOne(DurableTimers timers) {
    for (int i = 0; ; i++) {
      String key = "held-by-new-" + i;
      timers.schedule("order", key, Instant.EPOCH, Order.of(key));
      eventually().until(() -> deliveries("new", key) + deliveries("old", key) > 0);
      if (deliveries("new", key) > 0) {
        return key;
      }
    }
  }

  /** The old version starts on the upgraded tables, and then on ones that never had format 2. */
  private void rollBack(TestDatabase database) throws IOException {
    String freshUrl = database.create(Files.createDirectory(directory.resolve("fresh")));
    var fresh =
        new JdbcTemplate(
            new DriverManagerDataSource(freshUrl, database == TestDatabase.H2 ? "sa" : null, null));
    fresh.execute(DELIVERED);
    new Formats(database, fresh).run("schema-v3");
    try (ChildJvm old = launch(database)) {
      ask(old, "start " + url(database));
      ask(old, "drain for-old left");
      ask(old, "stop");
      ask(old, "start " + freshUrl);
      ask(old, "schedule for-old fresh " + Instant.EPOCH);
      ask(old, "drain for-old fresh");
      ask(old, "stop");
    }
    awaitDelivered("old", "left");
    jdbc = fresh;
    awaitDelivered("old", "fresh");
  }

  private void awaitDelivered(String version, String key) {
    eventually().alias(key + " delivered by " + version).until(() -> deliveries(version, key) > 0);
  }

  private int deliveries(String version, String key) {
    return jdbc.queryForObject(
        "select count(*) from delivered where what = ? and version = ?",
        Integer.class,
        key,
        version);
  }

  private String ask(ChildJvm old, String command) throws IOException {
    Pattern answer = Pattern.compile("answer " + ++commands + " (\\w+)\\.");
    old.process().getOutputStream().write((commands + " " + command + "\n").getBytes(UTF_8));
    old.process().getOutputStream().flush();
    eventually().until(() -> !old.process().isAlive() || answer.matcher(old.output()).find());
    Matcher found = answer.matcher(old.output());
    assertThat(found.find()).as("%s; printed %s", command, old.output()).isTrue();
    return found.group(1);
  }

  private ChildJvm launch(TestDatabase database) throws IOException {
    List<String> classPath = new ArrayList<>(List.of(System.getenv("PREVIOUS_RELEASE")));
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (!isThisRelease(entry)) {
        classPath.add(entry);
      }
    }
    return ChildJvm.start(
        directory,
        List.of("-XX:+UseSerialGC", "-cp", String.join(File.pathSeparator, classPath)),
        Shop.Old.class,
        settings(database, "timewheel.durable.shutdown-wait=300ms"));
  }

  private static boolean isThisRelease(String entry) throws IOException {
    try (var loader = new URLClassLoader(new URL[] {new File(entry).toURI().toURL()}, null)) {
      return Stream.of(
              "WheelTimer.class",
              "spring/TimeWheelScheduler.class",
              "spring/durable/schema-v3-h2.sql")
          .anyMatch(file -> loader.findResource("io/timewheel/" + file) != null);
    }
  }
}
