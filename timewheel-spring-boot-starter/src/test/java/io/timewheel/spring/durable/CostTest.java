package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.spring.Alone;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The work for a timer does not grow with the table, whatever its statistics say. */
class CostTest extends OnDatabases {
  private static final int TIMERS = 2_000;

  /** If one kind of call scanned the table, five of them would already read too much. */
  private static final int SINGLE_CALLS = 200;

  private static void analyze(TestDatabase database, App app) {
    app.jdbc()
        .execute(
            (database == TestDatabase.POSTGRESQL ? "vacuum analyze" : "analyze table")
                + " timewheel_timers");
  }

  @OnEveryDatabase
  void noMoreAreClaimedThanThereAreThreads(TestDatabase database) {
    App app = start(database, Gate.class);
    app.timers().schedule("job", "only", FAR, null);
    analyze(database, app);
    app.transaction()
        .executeWithoutResult(
            status ->
                IntStream.range(0, 200)
                    .forEach(i -> app.timers().schedule("job", "k" + i, Instant.EPOCH, null)));
    eventually().until(() -> app.bean(Gate.class).started.size() == 8);
    assertThat(app.timers().counts()).isEqualTo(new DurableTimers.Counts(201, 192, 0));
  }

  /** H2 does not count the rows that it reads, and MySQL counts those of the whole server. */
  @Alone
  @ParameterizedTest
  @EnumSource(names = "H2", mode = EnumSource.Mode.EXCLUDE)
  void plansFromAQuietTableDoNotOutliveIt(TestDatabase database) {
    long before = rowsRead(database);
    try (App app = start(database, Gate.class, "spring.datasource.hikari.maximum-pool-size=2")) {
      Gate gate = app.bean(Gate.class);
      gate.open();
      app.timers().schedule("job", "only", FAR, null);
      analyze(database, app);
      for (int i = 1; i <= 30; i++) {
        int delivered = i;
        app.timers().cancel("job", "missing");
        app.timers().schedule("job", "quiet", Instant.EPOCH, null);
        eventually().until(() -> gate.started.size() == delivered);
      }
      app.jdbc()
          .update(
              "insert into timewheel_timers (timer_key, name, status, due_at, payload)"
                  + " with recursive n(i) as (select 1 union all select i + 1 from n where i < 200)"
                  + " select concat(a.i, '-', b.i), name, status, due_at, payload from n a, n b, timewheel_timers where timer_key = 'only'");
      app.transaction()
          .executeWithoutResult(
              status -> {
                for (int i = 0; i < SINGLE_CALLS; i++) {
                  app.timers().schedule("job", "k" + i, Instant.EPOCH, null);
                  app.timers().cancel("job", "missing" + i);
                }
                app.timers().scheduleAll("job", BatchesTest.due(TIMERS - SINGLE_CALLS));
              });
      eventually().until(() -> gate.started.size() == TIMERS + 30);
    }
    // PostgreSQL publishes a session's numbers when it ends. Scans of the 40,000 would make
    // millions.
    eventually().until(() -> rowsRead(database) - before >= TIMERS);
    assertThat(rowsRead(database) - before).isLessThan(100L * TIMERS);
  }

  private long rowsRead(TestDatabase database) {
    if (database == TestDatabase.POSTGRESQL) {
      return direct(database)
          .queryForObject(
              "select coalesce(sum(seq_tup_read + idx_tup_fetch), 0) from pg_stat_user_tables where schemaname = current_schema",
              Long.class);
    }
    return direct(database)
        .query("show global status like 'Handler_read%'", (row, index) -> row.getLong(2))
        .stream()
        .mapToLong(Long::longValue)
        .sum();
  }

  @Test
  void anH2FileLevelsOffUnderLoadAndShrinksWhenIdle() throws Exception {
    // H2 keeps all that it wrote for this long, and for 45 s by default. With much less, H2 2.5.252
    // can free its own latest chunk in a pause between two writes, which closes the database.
    App app =
        start(
            TestDatabase.H2,
            Gate.class,
            "spring.datasource.url=" + url(TestDatabase.H2) + ";RETENTION_TIME=1500");
    app.bean(Gate.class).open();
    Path file = directory.resolve("timers.mv.db");
    long largest = 0;
    for (int i = 0; i < 2 * TIMERS; i++) {
      app.timers()
          .schedule("job", UUID.randomUUID().toString(), i % 10 == 0 ? FAR : Instant.EPOCH, null);
      largest = Math.max(largest, Files.size(file));
      MILLISECONDS.sleep(2); // A steady load, and at most 750 timers in a retention time.
    }
    long written =
        Long.parseLong(
            app.jdbc()
                .queryForObject(
                    "select setting_value from information_schema.settings where setting_name = 'info.FILE_WRITE_BYTES'",
                    String.class));
    assertThat(largest).isLessThan(written / 3);
    long shrunk = largest / 4;
    eventually().untilAsserted(() -> assertThat(Files.size(file)).isLessThan(shrunk));
  }
}
