package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.MINUTES;

import io.timewheel.spring.Apps;
import io.timewheel.spring.durable.Databases;
import io.timewheel.spring.durable.DurableHandler;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.jdbc.dialect.TablePrefix;
import io.timewheel.spring.durable.internal.jdbc.store.JdbcTimerStore;
import io.timewheel.spring.durable.internal.jdbc.tx.TransactionWatch;
import io.timewheel.spring.durable.internal.model.ClaimStore;
import io.timewheel.spring.durable.internal.model.OwnThreads;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import javax.tools.ToolProvider;
import org.springframework.boot.sql.init.DatabaseInitializationMode;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.util.Assert;

/** What the number of waiting timers and of names does to looking ahead and to a drain. */
public final class DurableGrowth {
  private static final int BACKLOG = 20_000;
  private static final int LOOKS = 200;
  private static volatile Runnable onRun = () -> {};

  private final List<String> names;
  private final DurableTimers timers;
  private final JdbcTemplate jdbc;
  private final ClaimStore store;

  /** Sets timers, and has no handlers. */
  static class Producer {}

  private DurableGrowth(List<String> names, ApplicationContext producer) {
    this.names = names;
    this.timers = producer.getBean(DurableTimers.class);
    this.jdbc = producer.getBean(JdbcTemplate.class);
    this.store =
        new JdbcTimerStore(
                producer.getBean(DataSource.class),
                new TablePrefix("timewheel_"),
                DatabaseInitializationMode.NEVER,
                new OwnThreads(null),
                new TransactionWatch())
            .openClaims();
  }

  /** Every generated handler calls this. */
  public static void ran() {
    onRun.run();
  }

  /** The subject is as in "1000 names". */
  static void measure(String subject, int waiting) throws Exception {
    List<String> names =
        IntStream.range(0, Integer.parseInt(subject.split(" ", -1)[0]))
            .mapToObj(i -> "name" + i)
            .toList();
    String[] database = Databases.with(Databases.postgres());
    var growth = new DurableGrowth(names, Apps.startWith("datasource", Producer.class, database));
    growth.fill(waiting);
    Scenario.figure("look-ahead, ms", growth.lookAheadMillis());
    Class<?> handlers = handlersOf(names);
    Thread.currentThread().setContextClassLoader(handlers.getClassLoader());
    var instance = Apps.startWith("datasource", handlers, database);
    growth.drain();
    Scenario.figure("timers/s", growth.drain());
    try (Connection old = instance.getBean(DataSource.class).getConnection();
        Statement statement = old.createStatement()) {
      statement.execute("begin isolation level repeatable read; select 1");
      IntStream.range(0, 4).forEach(round -> growth.drain());
      Scenario.figure("timers/s, old snapshot", growth.drain());
      Scenario.figure("look-ahead, ms, old snapshot", growth.lookAheadMillis());
    }
    instance.close();
    growth.jdbc.execute("drop table timewheel_timers");
  }

  private void fill(int waiting) {
    timers.isPaused("name0"); // Creates the tables.
    jdbc.update(
        "insert into timewheel_timers (timer_key, name, status, due_at, payload)"
            + " select md5(i::text), 'name' || i % ?, 'waiting', now() + interval '1 day' + i * interval '1 second', 'null' from generate_series(1, ?) i",
        names.size(), waiting);
    jdbc.execute("vacuum analyze timewheel_timers");
    jdbc.execute("checkpoint");
  }

  private double lookAheadMillis() {
    double[] millis = new double[LOOKS];
    for (int look = 0; look < LOOKS; look++) {
      long start = System.nanoTime();
      store.run(rows -> rows.claims().heads(names, Instant.now()));
      millis[look] = (System.nanoTime() - start) / 1e6;
    }
    Arrays.sort(millis);
    return millis[LOOKS / 2];
  }

  /** Returns the timers a second, from the first delivery to the last. */
  private double drain() {
    var first = new AtomicLong();
    var left = new AtomicInteger(BACKLOG);
    var last = new CompletableFuture<Long>();
    onRun =
        () -> {
          first.compareAndSet(0, System.nanoTime());
          if (left.decrementAndGet() == 0) {
            last.complete(System.nanoTime());
          }
        };
    jdbc.update(
        "insert into timewheel_timers (timer_key, name, status, due_at, payload)"
            + " select gen_random_uuid(), 'name' || i % ?, 'waiting', now() - i * interval '1 microsecond', 'null' from generate_series(1, ?) i",
        names.size(), BACKLOG);
    return BACKLOG * 1e9 / (last.orTimeout(10, MINUTES).join() - first.get());
  }

  /** Compiles a bean with a handler for each name. */
  private static Class<?> handlersOf(List<String> names) throws Exception {
    Path directory = Files.createTempDirectory(Path.of(""), "handlers");
    String methods =
        names.stream()
            .map(
                name ->
                    "@%s(\"%s\") void %s(String key) { %s.ran(); }"
                        .formatted(
                            DurableHandler.class.getName(),
                            name,
                            name,
                            DurableGrowth.class.getName()))
            .collect(Collectors.joining("\n"));
    Path source =
        Files.writeString(
            directory.resolve("Generated.java"),
            "package generated; public class Generated {" + methods + "}");
    Assert.state(
        ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", "-d", directory.toString(), source.toString())
            == 0,
        "The handlers do not compile");
    return new URLClassLoader(new URL[] {directory.toUri().toURL()})
        .loadClass("generated.Generated");
  }
}
