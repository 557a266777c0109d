package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.annotation.Transactional;

/** A steady load: each application places orders, each in one transaction with its timer. */
final class Orders implements AutoCloseable {
  /** Failures are expected, and must neither park a timer nor put it off for long. */
  static final String[] QUICK_RETRIES = {
    "timewheel.durable.retry-delay=10ms", "timewheel.durable.max-attempts=100"
  };

  private final Set<String> acknowledged = ConcurrentHashMap.newKeySet();
  private final List<CompletableFuture<Void>> placing;
  private volatile boolean closed;

  static class Shipping {
    @Autowired JdbcTemplate jdbc;

    @DurableHandler("ship")
    @Transactional
    public void ship(String order) {
      jdbc.update("insert into shipped values (?)", order);
    }
  }

  /** Without keys, so that a repeat shows as a second row. */
  static void createTables(JdbcTemplate jdbc) {
    jdbc.execute("create table placed (id varchar(40))");
    jdbc.execute("create table shipped (id varchar(40))");
  }

  Orders(App... apps) {
    placing =
        Stream.of(apps)
            .map(
                app ->
                    CompletableFuture.runAsync(() -> place(app), work -> new Thread(work).start()))
            .toList();
  }

  /** Waits until this many more orders have been placed. */
  void awaitMore(int more) {
    int wanted = acknowledged.size() + more;
    OnDatabases.eventually().until(() -> acknowledged.size() >= wanted);
  }

  /** An order whose commit was cut off may or may not have been placed. */
  void assertEachIsShippedOnce(App app) {
    close();
    OnDatabases.eventually()
        .ignoreExceptions()
        .untilAsserted(
            () -> assertThat(app.timers().counts()).isEqualTo(new DurableTimers.Counts(0, 0, 0)));
    List<String> placed =
        app.jdbc().queryForList("select id from placed order by id", String.class);
    assertThat(Set.copyOf(placed)).containsAll(acknowledged);
    assertThat(app.jdbc().queryForList("select id from shipped order by id", String.class))
        .isEqualTo(placed);
  }

  @Override
  public void close() {
    closed = true;
    placing.forEach(CompletableFuture::join);
  }

  private void place(App app) {
    while (!closed) {
      String order = UUID.randomUUID().toString();
      try {
        app.transaction()
            .executeWithoutResult(
                status -> {
                  app.jdbc().update("insert into placed values (?)", order);
                  app.timers().schedule("ship", order, Duration.ZERO);
                });
        acknowledged.add(order);
      } catch (DataAccessException | TransactionException outage) {
        LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
      }
    }
  }
}
