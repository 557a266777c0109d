package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.spring.Alone;
import io.timewheel.spring.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.h2.tools.Server;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

/**
 * Transactional handlers that each insert a row, in JVMs that are killed, or stopped until another
 * has taken over. {@code -Dsignals.timers} sets how many timers there are, {@code
 * -Dsignals.timers.MYSQL} how many on one database, and {@code -Dsignals.count} how many signals.
 *
 * <p>H2 runs as a server in this JVM, and so outlives the instances like the other databases.
 * Killed along with them, it can keep half of a transaction, whoever made that.
 */
@Alone
class ExactlyOnceUnderSignalsTest extends OnDatabases {
  private static final int TIMERS = Integer.getInteger("signals.timers", 1_000);
  private static final int SIGNALS = Integer.getInteger("signals.count", 4);
  private static final int KILLED = 128 + 9;
  private static final Pattern STOP = Pattern.compile("signal (STOP-\\d+) \\.");

  private final List<ChildJvm> instances = new ArrayList<>();
  private Server h2;

  /**
   * Ends when no timer is left. The first run of a timer such as "KILL-7" sends that signal to its
   * own JVM, in the middle of its transaction, and wherever the other threads happen to be.
   */
  static class Instance {
    @Autowired JdbcTemplate jdbc;

    @Value("${signals.sent}")
    String sent;

    public static void main(String[] settings) {
      try (App app = App.start(Instance.class, settings)) {
        eventually()
            .forever()
            .pollInterval(Duration.ofMillis(300))
            .ignoreExceptions()
            .until(() -> app.timers().counts().pending() == 0);
      }
    }

    @DurableHandler("job")
    @Transactional
    public void handle(String key) throws IOException, InterruptedException {
      jdbc.update("insert into done values (?)", key);
      if (key.contains("-") && Path.of(sent, key).toFile().createNewFile()) {
        System.out.println("signal " + key + " .");
        Shell.run(
            "kill -" + key.substring(0, key.indexOf('-')) + " " + ProcessHandle.current().pid());
        // A signal takes a moment to reach this thread.
        eventually().forever().until(() -> Files.exists(Path.of(sent).resolveSibling(key)));
        System.out.println("resumed " + key + " .");
      }
    }
  }

  @OnEveryDatabaseWithItsOwnDriver
  @Timeout(value = 6, unit = MINUTES)
  void eachHandlerLeavesExactlyOneRow(TestDatabase database) throws Exception {
    int timers = Integer.getInteger("signals.timers." + database, TIMERS);
    boolean oneAtATime = database == TestDatabase.H2;
    Path sent = Files.createDirectory(directory.resolve("sent"));
    try (App app = start(database, NoHandlers.class)) {
      app.jdbc().execute("create table done (id varchar(20))");
      app.timers()
          .scheduleAll(
              "job",
              IntStream.range(0, timers)
                  .mapToObj(i -> NewTimer.of(key(i, timers, oneAtATime), Instant.ofEpochMilli(i)))
                  .toList());
    }
    String[] settings =
        Databases.with(
            List.of(settings(database, Orders.QUICK_RETRIES)),
            "spring.datasource.url=" + serverUrl(database),
            "signals.sent=" + sent,
            "timewheel.durable.shutdown-wait=30s");

    eventually()
        .alias("the instances on " + database + " to finish")
        .atMost(Duration.ofMinutes(5))
        .pollInterval(Duration.ofMillis(100))
        .until(() -> supervise(database, oneAtATime ? 1 : 2, settings));

    Map<String, Object> rows =
        direct(database)
            .queryForMap("select count(*) as total, count(distinct id) as different from done");
    System.out.printf("%s: %s after %d signals%n", database, rows, SIGNALS);
    assertThat(sent.toFile().list()).hasSize(SIGNALS);
    assertThat(rows.values()).containsExactly((long) timers, (long) timers);
  }

  private String serverUrl(TestDatabase database) throws SQLException {
    if (database != TestDatabase.H2) {
      return url(database);
    }
    h2 = Server.createTcpServer("-tcpPort", "0").start();
    // The database stays open between instances.
    return url(database).replace("file:", "tcp://127.0.0.1:" + h2.getPort() + "/")
        + ";DB_CLOSE_DELAY=-1";
  }

  /** Spreads the signals evenly, and makes every second one a stop if another can take over. */
  private static String key(int index, int timers, boolean killsOnly) {
    int gap = timers / (SIGNALS + 1);
    int signal = index / gap;
    if (index % gap != 0 || signal < 1 || signal > SIGNALS) {
      return "k" + index;
    }
    return (killsOnly || signal % 2 == 0 ? "KILL-" : "STOP-") + index;
  }

  /** Keeps enough instances at work until one finds no timer left. Says whether all have ended. */
  private boolean supervise(TestDatabase database, int wanted, String[] settings) throws Exception {
    int working = 0;
    boolean finished = false;
    for (ChildJvm instance : instances) {
      if (!instance.process().isAlive()) {
        assertThat(instance.process().exitValue()).as(instance.output()).isIn(0, KILLED);
        finished |= instance.process().exitValue() == 0;
      } else if (!staysStopped(instance, database)) {
        working++;
      }
    }
    for (; !finished && working < wanted; working++) {
      instances.add(
          ChildJvm.start(
              directory, List.of("-Xmx256m", "-XX:+UseSerialGC"), Instance.class, settings));
    }
    return finished && instances.stream().noneMatch(instance -> instance.process().isAlive());
  }

  /**
   * Lets a stopped instance go on once another has run the timer whose handler it was in. It does
   * so until that handler answers, since the stop may come later than its announcement.
   */
  private boolean staysStopped(ChildJvm instance, TestDatabase database) throws Exception {
    String output = instance.output();
    List<String> keys =
        STOP.matcher(output)
            .results()
            .map(found -> found.group(1))
            .filter(key -> !output.contains("resumed " + key + " ."))
            .toList();
    for (String key : keys) {
      if (direct(database).queryForList("select id from done where id = ?", key).isEmpty()) {
        return true;
      }
    }
    for (String key : keys) {
      Files.writeString(directory.resolve(key), "go on");
    }
    if (!keys.isEmpty()) { // It may have been killed since the look.
      Shell.run("kill -CONT " + instance.process().pid() + " || true");
    }
    return false;
  }

  @AfterEach
  void killInstances() {
    instances.forEach(ChildJvm::kill);
    if (h2 != null) {
      direct(TestDatabase.H2).execute("shutdown");
      h2.stop();
    }
  }
}
