package io.timewheel.spring.durable;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.DoubleSupplier;
import java.util.stream.Collectors;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * An application in two versions, which note what they deliver in the table "delivered". {@link
 * Old} runs on the previous release, so it may use only what that had.
 */
abstract class Shop {
  static final Instant FAR = Instant.parse("9000-01-01T00:00:00Z");

  private final String version;
  private final JdbcTemplate jdbc;

  record Order(String key, List<Integer> amounts, Instant placedAt) {
    static Order of(String key) {
      return new Order(key, List.of(1, 2), FAR);
    }
  }

  Shop(String version, JdbcTemplate jdbc) {
    this.version = version;
    this.jdbc = jdbc;
  }

  /** Does not return for a key such as "held-by-old" in that version. */
  @DurableHandler("order")
  void order(String key, Order order) throws InterruptedException {
    note(key, order);
    if (key.startsWith("held-by-" + version)) {
      new CountDownLatch(1).await();
    }
  }

  void note(String key, Order order) {
    if (order.equals(Order.of(key))) {
      jdbc.update("insert into delivered values (?, ?)", key, version);
    }
  }

  static class New extends Shop {
    New(JdbcTemplate jdbc) {
      super("new", jdbc);
    }

    @DurableHandler("for-new")
    void forNew(String key, Order order) {
      note(key, order);
    }
  }

  /**
   * Takes commands from its input, each after a number, and prints "answer", that number and the
   * result.
   */
  static class Old extends Shop {
    private static final int MOST_ORDERS = 10_000;
    private static final AtomicBoolean loading = new AtomicBoolean();
    private static CompletableFuture<Integer> load;
    private static ConfigurableApplicationContext context;

    Old(JdbcTemplate jdbc) {
      super("old", jdbc);
    }

    @DurableHandler("for-old")
    void forOld(String key, Order order) {
      note(key, order);
    }

    public static void main(String[] settings) throws Exception {
      var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      try {
        for (String line = input.readLine(); line != null; line = input.readLine()) {
          String[] words = line.split(" ");
          Object result = obey(words[1], List.of(words).subList(2, words.length), settings);
          System.out.println("answer " + words[0] + " " + result + ".");
        }
      } catch (Exception failure) {
        LogFactory.getLog(Old.class).error("A command failed", failure);
      }
      Runtime.getRuntime().halt(0);
    }

    private static Object obey(String command, List<String> words, String[] settings)
        throws Exception {
      if (command.equals("start")) {
        context = start(settings, words.get(0));
        return true;
      }
      DurableTimers timers = context.getBean(DurableTimers.class);
      switch (command) {
        case "stop" -> context.close();
        case "schedule" ->
            timers.schedule(
                words.get(0), words.get(1), Instant.parse(words.get(2)), Order.of(words.get(1)));
        case "repeat" ->
            timers.scheduleRecurring(
                words.get(0), words.get(1), "* * * * * *", ZoneOffset.UTC, Order.of(words.get(1)));
        case "cancel" -> {
          return timers.cancel(words.get(0), words.get(1));
        }
        case "drain" ->
            OnDatabases.eventually().until(() -> timers.find(words.get(0), words.get(1)).isEmpty());
        case "load" -> {
          loading.set(true);
          load = CompletableFuture.supplyAsync(() -> placeOrders(timers));
        }
        case "unload" -> {
          loading.set(false);
          return load.join();
        }
        default -> throw new IllegalArgumentException(command);
      }
      return true;
    }

    /** Returns how many it has placed. A call that throws ends the program at "unload". */
    private static int placeOrders(DurableTimers timers) {
      int placed = 0;
      for (; loading.get() && placed < MOST_ORDERS; placed++) {
        String key = "load-" + placed;
        timers.schedule("order", key, Duration.ofMillis(placed % 200), Order.of(key));
        timers.schedule("order", "withdrawn", FAR, Order.of("withdrawn"));
        timers.cancel("order", "withdrawn");
        LockSupport.parkNanos(MILLISECONDS.toNanos(10));
      }
      return placed;
    }

    /**
     * With the short intervals of {@link App}, from the class that the previous release had for
     * them.
     */
    private static ConfigurableApplicationContext start(String[] settings, String url)
        throws Exception {
      Object timing =
          Class.forName("io.timewheel.spring.durable.internal.Timing")
              .getConstructors()[0]
              .newInstance(
                  Clock.systemUTC(),
                  (DoubleSupplier) () -> 0,
                  Duration.ofMillis(200),
                  Duration.ofMillis(100),
                  Duration.ofMinutes(1));
      String excluded =
          ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
              .filter(
                  name ->
                      !name.matches(
                          ".*\\.(DataSource|JdbcTemplate|Jackson|DurableTimers)AutoConfiguration"))
              .collect(Collectors.joining(","));
      return new SpringApplicationBuilder(Old.class, AutoConfigured.class)
          .initializers(started -> started.getBeanFactory().registerSingleton("timing", timing))
          .properties("spring.autoconfigure.exclude=" + excluded)
          .properties(settings)
          .properties("spring.datasource.url=" + url)
          .run();
    }
  }

  @EnableAutoConfiguration
  static class AutoConfigured {}
}
