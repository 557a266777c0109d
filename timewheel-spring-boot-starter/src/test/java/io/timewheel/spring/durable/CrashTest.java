package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.spring.ChildJvm;
import java.nio.file.Files;
import java.sql.Connection;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.h2.engine.SessionLocal;
import org.h2.jdbc.JdbcConnection;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Instances in JVMs of their own, which die without warning. */
class CrashTest extends OnDatabases {
  private static final int HALTED = 77;

  /** The poison kills the JVM while its neighbours run, if they were claimed along with it. */
  static class Poisoned {

    public static void main(String[] settings) {
      try (App app = App.start(Poisoned.class, settings)) {
        eventually().until(() -> app.timers().counts().pending() == 0);
      }
    }

    @DurableHandler("job")
    void handle(String key) throws InterruptedException {
      if (key.equals("poison")) {
        Runtime.getRuntime().halt(HALTED);
      }
      MILLISECONDS.sleep(200);
      System.out.println("finished " + key);
    }
  }

  @OnEveryDatabaseWithItsOwnDriver
  void aHandlerThatKillsTheJvmIsParkedAndItsNeighboursRun(TestDatabase database) throws Exception {
    try (App app = start(database, NoHandlers.class)) {
      Stream.of("a", "poison", "z")
          .forEach(key -> app.timers().schedule("job", key, Instant.EPOCH, null));
    }
    StringBuilder output = new StringBuilder();
    for (int life = 1; life <= 5; life++) {
      try (ChildJvm jvm =
          ChildJvm.start(directory, List.of(), Poisoned.class, settings(database))) {
        assertThat(jvm.process().waitFor()).as(jvm.output()).isEqualTo(life < 5 ? HALTED : 0);
        output.append(jvm.output());
      }
    }
    assertThat(output)
        .contains("finished a", "finished z", "'poison' is parked, because 4 instances");
    App app = start(database, Gate.class);
    assertThat(app.timers().parked("job", 10)).containsExactly("poison");
    assertThat(app.timers().find("job", "poison").orElseThrow().lastError())
        .isEqualTo("4 instances in a row died while running it");
    assertThat(app.timers().retry("job", "poison")).isTrue();
    app.bean(Gate.class).awaitStarted("poison");
  }

  /** Once H2 reuses space, it finds its last write only through the file's header. */
  @Test
  void whatWasAcknowledgedIsFoundInAnH2FileThatIsReused() throws Exception {
    String url = url(TestDatabase.H2);
    App app =
        start(
            TestDatabase.H2,
            NoHandlers.class,
            "spring.datasource.url=" + url + ";RETENTION_TIME=0;AUTO_COMPACT_FILL_RATE=0");
    var copy =
        new JdbcTemplate(new DriverManagerDataSource(url.replace("timers;", "copy;"), "sa", null));
    for (int acknowledged = 1; acknowledged <= 100; acknowledged++) {
      app.timers().schedule("job", "key" + acknowledged, FAR, null);
      Files.write(directory.resolve("copy.mv.db"), fileAsACrashWouldLeaveIt(app));
      assertThat(copy.queryForObject("select count(*) from timewheel_timers", Integer.class))
          .isEqualTo(acknowledged);
    }
  }

  /** Holds H2's housekeeping back meanwhile, which would tear the copy. */
  private byte[] fileAsACrashWouldLeaveIt(App app) throws Exception {
    var read = new FutureTask<>(() -> Files.readAllBytes(directory.resolve("timers.mv.db")));
    try (Connection connection = app.bean(DataSource.class).getConnection()) {
      var session = (SessionLocal) connection.unwrap(JdbcConnection.class).getSession();
      session.getDatabase().getStore().getMvStore().executeFilestoreOperation(read);
    }
    return read.get();
  }

  /** Halts as soon as its last call has returned, which leaves no time to write anything more. */
  static class Hasty {
    public static void main(String[] settings) {
      App app = App.start(Hasty.class, settings);
      app.timers().schedule("job", "cancelled", FAR, null);
      Runnable calls =
          () -> {
            app.timers().cancel("job", "cancelled");
            app.timers().schedule("job", UUID.randomUUID().toString(), FAR, null);
          };
      if (Boolean.getBoolean("transaction")) {
        app.transaction().executeWithoutResult(status -> calls.run());
      } else {
        calls.run();
      }
      Runtime.getRuntime().halt(HALTED);
    }
  }

  @OnEveryDatabaseWithItsOwnDriver
  void whatWasAcknowledgedSurvives(TestDatabase database) throws Exception {
    for (String option : List.of("-Dtransaction=false", "-Dtransaction=true")) {
      try (ChildJvm jvm =
          ChildJvm.start(directory, List.of(option), Hasty.class, settings(database))) {
        assertThat(jvm.process().waitFor()).as(jvm.output()).isEqualTo(HALTED);
      }
    }
    DurableTimers timers = start(database, NoHandlers.class).timers();
    assertThat(timers.cancel("job", "cancelled")).isFalse();
    assertThat(timers.counts().pending()).isEqualTo(2);
  }
}
