package io.timewheel.spring.durable;

import static java.util.concurrent.CompletableFuture.supplyAsync;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Transactional;

/** An instance's host vanishes in the middle of a transaction, and the server is not told. */
class FrozenLinkTest extends OnDatabases {
  /** The link finds it in a message even if the driver sends it in hexadecimal, where 3 is 33. */
  private static final String KEY = "3333333333333333";

  private Link link;

  @Target(ElementType.METHOD)
  @Retention(RetentionPolicy.RUNTIME)
  @ParameterizedTest(name = "{0}")
  @EnumSource(names = {"POSTGRESQL", "MARIADB", "MYSQL"})
  @Execution(ExecutionMode.CONCURRENT)
  @Tag("side-by-side")
  @interface OnEveryServerAtOnce {}

  @OnEveryServerAtOnce
  void inAClaim(TestDatabase database) throws IOException {
    App other = start(database, NoHandlers.class);
    other.timers().schedule("job", KEY, Instant.now().plus(Duration.ofHours(1)));
    App victim = startBehindLink(database, Gate.class);
    link.freezeAfterReply(KEY);
    victim.clock().shift(Duration.ofHours(2));
    link.awaitFrozen();

    App successor = start(database, Gate.class);
    successor.clock().shift(Duration.ofHours(2));

    assertTakesOver(successor);
  }

  /** The server is not idle then: it waits to send more than its socket holds. */
  @OnEveryServerAtOnce
  void inAClaimWithALongAnswer(TestDatabase database) throws IOException {
    App other = start(database, NoHandlers.class);
    Instant dueAt = Instant.now().plus(Duration.ofHours(1));
    String payload = KEY.repeat(4_000);
    other
        .timers()
        .scheduleAll(
            "job",
            IntStream.range(0, 100)
                .mapToObj(i -> NewTimer.of("k" + i, dueAt.plusMillis(i), payload))
                .toList());
    App victim = startBehindLink(database, Gate.class, "timewheel.durable.threads=100");
    link.freezeAfterReply(KEY);
    victim.clock().shift(Duration.ofHours(2));
    link.awaitFrozen();

    assertThat(returnOf(() -> other.timers().cancel("job", "k0"))).isTrue();
  }

  @OnEveryServerAtOnce
  void inASettlement(TestDatabase database) throws IOException {
    App victim = startBehindLink(database, Gate.class);
    victim.timers().schedule("job", KEY, Duration.ZERO);
    victim.bean(Gate.class).awaitStarted(KEY);
    App successor = start(database, Gate.class);

    link.freezeAfterRequest(KEY);
    victim.bean(Gate.class).open();
    link.awaitFrozen();

    assertTakesOver(successor);
  }

  @OnEveryServerAtOnce
  void inAHeartbeat(TestDatabase database) throws IOException {
    App victim = startBehindLink(database, Gate.class);
    victim.timers().schedule("job", KEY, Duration.ZERO);
    victim.bean(Gate.class).awaitStarted(KEY);
    App successor = start(database, Gate.class);

    link.freezeAfterRequest("update timewheel_instances");
    link.awaitFrozen();

    assertTakesOver(successor);
  }

  @OnEveryServerAtOnce
  void inACallWithNoTransaction(TestDatabase database) throws IOException {
    App other = start(database, NoHandlers.class);
    other.timers().schedule("job", KEY, FAR);
    DurableTimers timers = startBehindLink(database, NoHandlers.class).timers();
    link.freezeAfterRequest(KEY);
    var unused =
        inBackground(
            () -> {
              timers.schedule("job", KEY, FAR);
              return true;
            });
    link.awaitFrozen();

    assertThat(returnOf(() -> other.timers().cancel("job", KEY))).isTrue();
  }

  @OnEveryServerAtOnce
  void inACallOfSeveralStatementsWithNoTransaction(TestDatabase database) throws IOException {
    App other = start(database, NoHandlers.class);
    other.timers().schedule("job", KEY, FAR);
    DurableTimers timers = startBehindLink(database, NoHandlers.class).timers();
    link.freezeAfterRequest(KEY);
    var unused = inBackground(() -> timers.cancel("job", KEY));
    link.awaitFrozen();

    assertThat(returnOf(() -> other.timers().cancel("job", KEY))).isTrue();
  }

  static class Billing {
    @Autowired JdbcTemplate jdbc;

    @Value("${instance}")
    String instance;

    @DurableHandler("bill")
    @Transactional
    public void bill(String key) {
      jdbc.update("insert into bills values (?)", instance);
    }
  }

  @OnEveryServerAtOnce
  void betweenTheCompletionOfATransactionalHandlerAndItsCommit(TestDatabase database)
      throws IOException {
    direct(database).execute("create table bills (instance varchar(20))");
    App victim =
        startBehindLink(
            database,
            Billing.class,
            "instance=victim",
            "spring.datasource.hikari.connection-init-sql=" + serversIdleLimit(database));
    victim
        .tap()
        .listen(
            statement -> {
              if (statement.startsWith("insert into bills")) {
                link.freezeAfterRequest(KEY);
              }
            });
    victim.timers().schedule("bill", KEY, Duration.ZERO);
    link.awaitFrozen();

    App successor = start(database, Billing.class, "instance=successor");
    successor.awaitCounts(0, 0, 0);
    link.thaw();
    victim.close();

    assertThat(direct(database).queryForList("select instance from bills", String.class))
        .containsExactly("successor");
  }

  /** The handler finds its timer locked, and so writes a receipt, which is never committed. */
  @OnEveryServerAtOnce
  void aTimerThatStaysLockedHoldsUpNoOtherOfThatHost(TestDatabase database) throws IOException {
    App victim = startBehindLink(database, Ledger.class);
    Map<String, CompletableFuture<Void>> goOn =
        Map.of(KEY, new CompletableFuture<>(), "other", new CompletableFuture<>());
    victim.bean(Ledger.class).then((key, attempt) -> goOn.get(key).join());
    goOn.keySet().forEach(key -> victim.timers().schedule("job", key, Duration.ZERO));
    eventually().until(() -> victim.bean(Ledger.class).attempts().size() == 2);
    App successor = start(database, Ledger.class);
    successor
        .transaction()
        .executeWithoutResult(
            status -> {
              successor.timers().cancel("job", KEY);
              link.freezeAfterRequest("insert into timewheel_receipts");
              goOn.get(KEY).complete(null);
              link.awaitFrozen();
              status.setRollbackOnly();
            });

    eventually().until(() -> successor.bean(Ledger.class).entries().contains("other"));
    goOn.get("other").complete(null);
    link.thaw();
    successor.awaitCounts(0, 0, 0);
    victim.close();
    assertThat(successor.bean(Ledger.class).entries()).containsExactlyInAnyOrder(KEY, "other");
  }

  @ParameterizedTest(name = "{0}")
  @EnumSource(names = {"MARIADB", "MYSQL"})
  void connectionsGoBackToThePoolWithTheirOwnTimeouts(TestDatabase database) {
    App app =
        start(
            database,
            Gate.class,
            "spring.datasource.hikari.maximum-pool-size=2",
            "spring.datasource.hikari.connection-init-sql=set wait_timeout = 1234, net_write_timeout = 567");
    app.timers().schedule("job", KEY, Duration.ZERO);
    app.bean(Gate.class).awaitStarted(KEY);
    app.timers().cancel("job", KEY);
    app.bean(Gate.class).open();

    var inner = app.transaction(Isolation.DEFAULT);
    inner.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
    List<String> ofBothConnections =
        app.transaction()
            .execute(outer -> List.of(timeouts(app), inner.execute(status -> timeouts(app))));
    assertThat(ofBothConnections).containsOnly("1234 567");
  }

  private static String timeouts(App app) {
    return app.jdbc()
        .queryForObject("select concat(@@wait_timeout, ' ', @@net_write_timeout)", String.class);
  }

  /** The settings that the manual names. PostgreSQL needs none. */
  private static String serversIdleLimit(TestDatabase database) {
    return switch (database) {
      case MARIADB -> "set idle_transaction_timeout = 2";
      case MYSQL -> "set wait_timeout = 2";
      default -> "select 1";
    };
  }

  /** The applications close first, and would wait for a frozen link. */
  @AfterEach
  void thawAndClose() throws IOException {
    if (link != null) {
      link.thaw();
      closeApps();
      link.close();
    }
  }

  private App startBehindLink(TestDatabase database, Class<?> beans, String... more)
      throws IOException {
    link = new Link(url(database));
    return start(
        database, beans, Databases.with(List.of("spring.datasource.url=" + link.url()), more));
  }

  private static void assertTakesOver(App successor) {
    Gate gate = successor.bean(Gate.class);
    gate.awaitStarted(KEY);
    gate.open();
    successor.awaitCounts(0, 0, 0);
  }

  private static <T> T returnOf(Supplier<T> call) {
    CompletableFuture<T> result = inBackground(call);
    eventually().until(result::isDone);
    return result.join();
  }

  private static <T> CompletableFuture<T> inBackground(Supplier<T> call) {
    return supplyAsync(call, work -> new Thread(work).start());
  }
}
