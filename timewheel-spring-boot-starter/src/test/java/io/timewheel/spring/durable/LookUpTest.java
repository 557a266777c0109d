package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.timewheel.spring.durable.DurableTimer.State;
import java.sql.SQLException;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Setting timers conditionally and in bulk, and looking them up. */
class LookUpTest extends OnManualTime {
  @OnEveryDatabase
  void scheduleIfAbsentLeavesAWaitingOrParkedTimerAlone(TestDatabase database) {
    open(database);
    assertThat(timers.find("job", "key")).isEmpty();
    assertThat(timers.scheduleIfAbsent("job", "key", START.plusSeconds(1), "first")).isTrue();
    assertThat(timers.scheduleIfAbsent("job", "key", Duration.ZERO, "second")).isFalse();
    assertThat(stored("key"))
        .isEqualTo(
            new DurableTimer("job", "key", START.plusSeconds(1), State.WAITING, 0, null, false));

    job.alwaysThrow(new ParkTimerException("no"));
    time.advance(Duration.ofSeconds(1));
    assertThat(timers.scheduleIfAbsent("job", "key", FAR)).isFalse();
    assertThat(stored("key").state()).isEqualTo(State.PARKED);
    assertThat(job.calls).extracting(Scripted.Call::payload).containsExactly("first");
  }

  @OnEveryDatabase
  void aRunningTimerIsPresentUntilItIsCancelled(TestDatabase database) {
    App live = start(database, Gate.class);
    DurableTimers running = live.timers();
    running.schedule("job", "key", Duration.ZERO);
    live.bean(Gate.class).awaitStarted("key");
    assertThat(running.list("job", State.RUNNING, null, 5))
        .containsExactly(running.find("job", "key").orElseThrow());
    assertThat(running.scheduleIfAbsent("job", "key", FAR)).isFalse();

    running.cancel("job", "key");
    assertThat(running.find("job", "key")).isEmpty();
    assertThat(running.list("job", State.RUNNING, null, 5)).isEmpty();
    assertThat(running.scheduleIfAbsent("job", "key", FAR)).isTrue();
    live.bean(Gate.class).open();
    eventually().until(() -> running.find("job", "key").orElseThrow().state() == State.WAITING);
    assertThat(running.find("job", "key").orElseThrow().dueAt()).isEqualTo(FAR);
  }

  @OnEveryDatabase
  void ofManyCallersOneArmsAnAbsentTimer(TestDatabase database) throws Exception {
    open(database);
    Callable<Long> caller =
        () ->
            IntStream.range(0, 30)
                .filter(
                    i ->
                        app.transaction()
                            .execute(status -> timers.scheduleIfAbsent("job", "k" + i, FAR)))
                .count();
    ExecutorService callers = Executors.newFixedThreadPool(4);
    long armed = 0;
    try {
      for (Future<Long> done : callers.invokeAll(Collections.nCopies(4, caller))) {
        armed += done.get();
      }
    } finally {
      callers.shutdown();
    }
    assertThat(armed).isEqualTo(30);
  }

  @OnEveryDatabase
  void everyCallJoinsTheCallersTransaction(TestDatabase database) {
    open(database);
    app.transaction()
        .executeWithoutResult(
            status -> {
              timers.scheduleIfAbsent("job", "a", FAR);
              timers.scheduleAll("job", List.of(NewTimer.of("b", FAR), NewTimer.of("c", FAR)));
              timers.scheduleRecurring("job", "d", "@daily", ZoneOffset.UTC);
              assertThat(timers.find("job", "a")).isPresent();
              assertThat(timers.list("job", State.WAITING, null, 9)).hasSize(4);
              status.setRollbackOnly();
            });
    assertThat(timers.counts().pending()).isZero();
  }

  @OnEveryDatabase
  void aBulkCallInsertsAndMovesAndTheLastOfAKeyCounts(TestDatabase database) {
    open(database);
    String odd = "é\"{,}\\' NULL 😀";
    timers.schedule("job", "moved", FAR, "old");
    List<NewTimer> many =
        new ArrayList<>(
            List.of(
                NewTimer.of("moved", FAR, "replaced"),
                NewTimer.of("moved", Duration.ofSeconds(1), "new"),
                NewTimer.of(odd, START.plusSeconds(2).plusNanos(1), odd),
                NewTimer.of("NULL", Duration.ofSeconds(3))));
    String large = "x".repeat(65_000);
    IntStream.range(0, 2_100)
        .forEach(
            i -> many.add(NewTimer.of("k" + i, FAR.plusNanos(i * 1_000L), i < 20 ? large : null)));
    timers.scheduleAll("job", many);
    timers.scheduleAll("job", List.of());

    assertThat(timers.counts().pending()).isEqualTo(2_103);
    assertThat(stored(odd).dueAt()).isEqualTo(START.plusSeconds(2).plusNanos(1_000));
    assertThat(stored("k7").dueAt()).isEqualTo(FAR.plusNanos(7_000));
    time.advance(Duration.ofDays(1));
    assertThat(job.calls)
        .extracting(call -> call.key() + "=" + call.payload())
        .containsExactly("moved=new", odd + "=" + odd, "NULL=null");
  }

  @OnEveryDatabase
  void aBulkCallStoresAllOrNothing(TestDatabase database) {
    open(database);
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                timers.scheduleAll(
                    "job", List.of(NewTimer.of("good", FAR), NewTimer.of("bad\n", FAR))))
        .withMessageContaining("'bad?'");
    var inserts = new AtomicInteger();
    app.tap()
        .listen(
            statement -> {
              if (statement.startsWith("insert") && inserts.incrementAndGet() == 2) {
                throw new SQLException("on purpose");
              }
            });
    List<NewTimer> many =
        IntStream.range(0, 1_500).mapToObj(i -> NewTimer.of("k" + i, FAR)).toList();
    assertThatThrownBy(() -> timers.scheduleAll("job", many)).hasMessageContaining("on purpose");
    assertThat(timers.counts().pending()).isZero();

    inserts.set(0);
    app.transaction()
        .executeWithoutResult(
            status -> {
              assertThatThrownBy(() -> timers.scheduleAll("job", many))
                  .hasMessageContaining("on purpose");
              timers.schedule("job", "afterwards", FAR);
            });
    assertThat(timers.counts().pending()).isOne();
  }

  @OnEveryDatabase
  void pagesCoverAStateOnceInOrder(TestDatabase database) {
    open(database);
    job.alwaysThrow(new ParkTimerException("no"));
    timers.schedule("job", "parked", Duration.ZERO);
    time.advance(Duration.ZERO);
    timers.schedule("other", "a", START);
    timers.schedule("job", "z", Duration.ofSeconds(1));
    Stream.of("é", "b", "a ", "a", "B")
        .forEach(key -> timers.schedule("job", key, Duration.ofSeconds(2)));
    timers.schedule("job", "A", FAR);
    app.jdbc().update("update timewheel_timers set status = 'suspect' where timer_key = 'b'");

    List<String> keys = new ArrayList<>();
    for (List<DurableTimer> page = timers.list("job", State.WAITING, null, 2);
        !page.isEmpty();
        page = timers.list("job", State.WAITING, page.get(page.size() - 1), 2)) {
      assertThat(page).hasSizeLessThanOrEqualTo(2);
      page.forEach(timer -> keys.add(timer.key()));
    }
    assertThat(keys).containsExactly("z", "B", "a", "a ", "b", "é", "A");
    assertThat(timers.list("job", State.PARKED, null, Integer.MAX_VALUE))
        .containsExactly(stored("parked"));
    assertThat(timers.countsByName())
        .containsExactly(
            Map.entry("job", new DurableTimers.Counts(7, 0, 1)),
            Map.entry("other", new DurableTimers.Counts(1, 1, 0)));
  }

  @Test
  void badArgumentsAreNamed() {
    open(TestDatabase.H2);
    Duration endless = Duration.ofSeconds(Long.MAX_VALUE);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> timers.schedule("job", "key", endless))
        .withMessageContaining(endless.toString());
    assertThatIllegalArgumentException()
        .isThrownBy(() -> timers.list("job", State.WAITING, null, 0))
        .withMessageContaining("is 0");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> timers.scheduleRecurring("job", "key", "0 0 3 * *", ZoneOffset.UTC))
        .withMessageContaining("0 0 3 * *");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> timers.scheduleRecurring("job", "key", "0 0 0 30 2 *", ZoneOffset.UTC))
        .withMessageContaining("never comes due");
    assertThatIllegalArgumentException().isThrownBy(() -> new NewTimer("key", null, null, null));
    timers.schedule("job", "key", endless.negated());
    assertThat(stored("key").dueAt()).isEqualTo(START);
  }
}
