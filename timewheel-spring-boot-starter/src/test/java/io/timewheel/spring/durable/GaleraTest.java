package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.spring.Alone;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Import;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.annotation.Transactional;

/**
 * Three instances on the cluster of {@code .ci/galera}. A row lock there holds on one node only,
 * and of two transactions on different nodes that change the same row, one fails.
 */
@Alone
@Timeout(value = 10, unit = MINUTES)
class GaleraTest {
  private static final int TIMERS = 5_000;
  private static final int RACES = Integer.getInteger("galera.races", 1_000);

  private final List<App> apps = new ArrayList<>();

  enum Writers {
    ONE_NODE,
    EVERY_NODE
  }

  static class Handlers {
    final Queue<String> started = new ConcurrentLinkedQueue<>();
    @Autowired JdbcTemplate jdbc;

    @DurableHandler("plain")
    void plain(String key) {
      started.add(key);
    }

    @DurableHandler("outbox")
    void readOutbox(String key) {
      started.addAll(jdbc.queryForList("select id from outbox where id = ?", String.class, key));
    }
  }

  static class TransactionalHandler {
    @Autowired JdbcTemplate jdbc;

    @DurableHandler("transactional")
    @Transactional
    public void insert(String key) {
      jdbc.update("insert into done (id) values (?)", key);
    }
  }

  @Import({Handlers.class, TransactionalHandler.class})
  static class AllHandlers {}

  @ParameterizedTest
  @EnumSource
  void eachTimerRunsOnce(Writers writers) {
    start(writers, AllHandlers.class, AllHandlers.class, AllHandlers.class);
    apps.get(0).timers().scheduleAll("plain", dueTimers());
    awaitNoTimers();
    assertThat(started().stream().sorted().toList())
        .isEqualTo(keys(TIMERS).stream().sorted().toList());
  }

  @ParameterizedTest
  @EnumSource
  void eachTransactionalHandlerLeavesOneRow(Writers writers) {
    start(writers, AllHandlers.class, AllHandlers.class, AllHandlers.class);
    apps.get(0).timers().scheduleAll("transactional", dueTimers());
    awaitNoTimers();
    assertThat(apps.get(0).jdbc().queryForList("select id from done order by id", String.class))
        .isEqualTo(keys(TIMERS).stream().sorted().toList());
  }

  @ParameterizedTest
  @EnumSource
  void cancelThatRacesAClaimSaysWhetherTheTimerRuns(Writers writers) {
    start(writers, OnDatabases.NoHandlers.class, AllHandlers.class, AllHandlers.class);
    DurableTimers caller = apps.get(0).timers();
    Map<String, Boolean> cancelled = new ConcurrentHashMap<>();
    for (String key : keys(RACES)) {
      apps.get(1).timers().schedule("plain", key, Instant.EPOCH);
      pauseForAboutAClaim();
      cancelled.put(key, retrying(() -> caller.cancel("plain", key)));
    }
    awaitNoTimers();
    assertThat(cancelled).containsValue(true).containsValue(false);
    assertThat(started())
        .containsExactlyInAnyOrderElementsOf(
            keys(RACES).stream().filter(key -> !cancelled.get(key)).toList());
  }

  @ParameterizedTest
  @EnumSource
  void scheduleIfAbsentThatRacesAClaimIsFollowedByARunThatSeesItsCommit(Writers writers) {
    start(writers, OnDatabases.NoHandlers.class, AllHandlers.class, AllHandlers.class);
    App caller = apps.get(0);
    for (String key : keys(RACES)) {
      apps.get(1).timers().schedule("outbox", key, Instant.EPOCH);
      pauseForAboutAClaim();
      retrying(
          () ->
              caller
                  .transaction()
                  .execute(
                      status -> {
                        caller.jdbc().update("insert into outbox values (?)", key);
                        return caller.timers().scheduleIfAbsent("outbox", key, Instant.EPOCH);
                      }));
    }
    awaitNoTimers();
    List<String> unseen = new ArrayList<>(keys(RACES));
    unseen.removeAll(started());
    assertThat(unseen).isEmpty();
  }

  @AfterEach
  void closeApps() {
    apps.forEach(App::close);
  }

  private void start(Writers writers, Class<?>... instances) {
    List<String> nodes = List.of(Shell.variable("GALERA_URLS").split(" ", -1));
    String schema = "test_" + UUID.randomUUID().toString().replace('-', '_');
    var admin = new JdbcTemplate(new DriverManagerDataSource(nodes.get(0)));
    admin.execute("create schema " + schema);
    admin.execute("create table " + schema + ".done (n serial primary key, id varchar(20))");
    admin.execute("create table " + schema + ".outbox (id varchar(20) primary key)");
    for (Class<?> beans : instances) {
      String node = nodes.get(writers == Writers.ONE_NODE ? 0 : apps.size());
      apps.add(
          App.start(
              beans,
              Databases.with(
                  Databases.settings(node.replace("/?", "/" + schema + "?")),
                  Orders.QUICK_RETRIES)));
    }
  }

  private static List<String> keys(int count) {
    return IntStream.range(0, count).mapToObj(i -> "k" + i).toList();
  }

  private static List<NewTimer> dueTimers() {
    return keys(TIMERS).stream().map(key -> NewTimer.of(key, Instant.EPOCH)).toList();
  }

  private static void pauseForAboutAClaim() {
    LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(Duration.ofMillis(8).toNanos()));
  }

  /** As any application on Galera must. */
  private <T> T retrying(Supplier<T> transaction) {
    while (true) {
      try {
        return transaction.get();
      } catch (ConcurrencyFailureException lostToAnotherNode) {
        // Try again.
      }
    }
  }

  private void awaitNoTimers() {
    apps.forEach(app -> app.awaitCounts(0, 0, 0));
  }

  private List<String> started() {
    return apps.stream()
        .flatMap(app -> app.context().getBeanProvider(Handlers.class).stream())
        .flatMap(handlers -> handlers.started.stream())
        .toList();
  }
}
