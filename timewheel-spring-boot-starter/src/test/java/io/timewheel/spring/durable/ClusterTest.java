package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.timewheel.spring.Alone;
import io.timewheel.spring.Apps;
import io.timewheel.spring.ChildJvm;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.annotation.Value;

/**
 * Three instances on one database server, with the default intervals. One is killed and the
 * database is restarted while timers fire. {@code -Dcluster.timers} sets how many.
 */
@Alone
class ClusterTest {
  private static final int TIMERS = Integer.getInteger("cluster.timers", 6_000);
  private static final Duration PATIENCE = Duration.ofMinutes(8);

  /** How long before a fault a delivery can have started and still be in flight. */
  private static final long IN_FLIGHT_MILLIS = 2_000;

  @TempDir Path directory;

  record Delivered(String key, long dueAt, long at) {}

  static class Instance {
    @Value("${victim:false}")
    boolean victim;

    public static void main(String[] args) {
      Apps.startWith("datasource", Instance.class, args);
      System.out.println("ready");
    }

    @DurableHandler("job")
    void handle(String key, long dueAt) throws InterruptedException {
      System.out.println(
          "delivered " + key + " " + dueAt + " " + System.currentTimeMillis() + " .");
      if (victim && key.equals("held")) {
        new CountDownLatch(1).await();
      }
    }
  }

  static class Producer {}

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB", "MYSQL"})
  @org.junit.jupiter.api.Timeout(value = 20, unit = MINUTES)
  void nothingIsLostOrEarlyAndOnlyWorkInFlightRepeats(TestDatabase server) throws Exception {
    assumeTrue(server.restartCommand() != null, "no command restarts this server");
    List<String> database = Databases.settings(server.create(directory));
    try (var producer = Apps.startWith("datasource", Producer.class, Databases.with(database));
        var victim = instance(database, "victim=true")) {
      DurableTimers timers = producer.getBean(DurableTimers.class);
      timers.schedule("job", "held", Instant.EPOCH, 0);
      victim.awaitOutput("delivered held");
      try (var second = instance(database);
          var third = instance(database)) {
        second.awaitOutput("ready");
        third.awaitOutput("ready");
        List<ChildJvm> all = List.of(victim, second, third);
        long start = schedule(timers);

        awaitClock(start + TIMERS / 3);
        victim.kill();
        long killed = System.currentTimeMillis();

        awaitClock(start + TIMERS * 2L / 3);
        long crashed = System.currentTimeMillis();

        assertThat(
                new ProcessBuilder("sh", "-c", server.restartCommand())
                    .redirectErrorStream(true)
                    .redirectOutput(directory.resolve("restart.log").toFile())
                    .start()
                    .waitFor())
            .isZero();
        long outage = System.currentTimeMillis() - crashed;

        await()
            .atMost(PATIENCE)
            .pollInterval(Duration.ofSeconds(1))
            .ignoreExceptions()
            .until(() -> timers.counts().equals(new DurableTimers.Counts(0, 0, 0)));
        Map<String, List<Delivered>> byKey = deliveries(all);
        List<Delivered> held = byKey.remove("held");
        List<Delivered> repeated =
            byKey.values().stream()
                .filter(runs -> runs.size() > 1)
                .map(runs -> runs.get(0))
                .toList();
        System.out.printf(
            "%s: %d timers, %d repeated, takeover after %d ms%n",
            server, byKey.size(), repeated.size(), held.get(held.size() - 1).at() - killed);

        assertThat(byKey.size()).isEqualTo(TIMERS);
        assertThat(
                byKey.values().stream().flatMap(List::stream).filter(run -> run.at() < run.dueAt()))
            .isEmpty();
        assertThat(held).hasSize(2);
        assertThat(held.get(1).at()).isBetween(killed, killed + outage + 30_000);
        // What the victim had claimed. The survivors keep their outcomes until the database is
        // back.
        assertThat(repeated)
            .hasSizeLessThanOrEqualTo(512)
            .allMatch(first -> first.at() > killed - IN_FLIGHT_MILLIS && first.at() <= killed);
      }
    }
  }

  /** A thousand a second, from the returned time on. */
  private static long schedule(DurableTimers timers) {
    long start = System.currentTimeMillis() + 2_000 + TIMERS / 2;
    timers.scheduleAll(
        "job",
        LongStream.range(0, TIMERS)
            .mapToObj(i -> NewTimer.of("k" + i, Instant.ofEpochMilli(start + i), start + i))
            .toList());
    return start;
  }

  private static void awaitClock(long millis) {
    await().atMost(PATIENCE).until(() -> System.currentTimeMillis() >= millis);
  }

  private ChildJvm instance(List<String> database, String... more) throws IOException {
    return ChildJvm.start(
        directory, List.of("-Xmx256m"), Instance.class, Databases.with(database, more));
  }

  private static Map<String, List<Delivered>> deliveries(List<ChildJvm> instances)
      throws IOException {
    List<Delivered> all = new ArrayList<>();
    for (ChildJvm instance : instances) {
      instance
          .output()
          .lines()
          .filter(line -> line.startsWith("delivered ") && line.endsWith(" ."))
          .map(line -> line.split(" ", -1))
          .forEach(
              words ->
                  all.add(
                      new Delivered(words[1], Long.parseLong(words[2]), Long.parseLong(words[3]))));
    }
    return all.stream()
        .sorted(Comparator.comparingLong(Delivered::at))
        .collect(Collectors.groupingBy(Delivered::key));
  }
}
