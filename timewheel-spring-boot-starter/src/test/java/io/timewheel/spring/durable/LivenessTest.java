package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/** A timer runs on one instance at a time, and is taken over only from one that has gone silent. */
class LivenessTest extends OnDatabases {

  private App running(TestDatabase database, String... keys) {
    App app = start(database, Gate.class);
    Stream.of(keys).forEach(key -> app.timers().schedule("job", key, Instant.EPOCH, null));
    app.bean(Gate.class).awaitStarted(keys);
    return app;
  }

  @OnEveryDatabaseAtOnce
  void aLockedRowCostsNoRunningTimerItsClaim(TestDatabase database) {
    App app = running(database, "locked", "other");
    App rival = start(database, Gate.class);
    app.transaction()
        .executeWithoutResult(
            status -> {
              app.timers().schedule("job", "locked", FAR, null);
              app.awaitChanceToTakeOver();
              // Now the locked timer's outcome has to wait too, and the other's must not.
              app.bean(Gate.class).open();
              rival.awaitChanceToTakeOver();
              rival.awaitCounts(1, 0, 0);
            });
    eventually()
        .until(
            () ->
                app.jdbc()
                    .queryForList("select status from timewheel_timers", String.class)
                    .equals(List.of("waiting")));
    assertThat(app.bean(Gate.class).started).containsExactlyInAnyOrder("locked", "other");
    assertThat(rival.bean(Gate.class).started).isEmpty();
  }

  @OnEveryDatabaseAtOnce
  void aTimerMovedUnderALockFiresAgainOnceThatIsCommitted(TestDatabase database) {
    App app = running(database, "key");
    app.transaction()
        .executeWithoutResult(
            status -> {
              app.timers().schedule("job", "key", Instant.EPOCH, null);
              app.bean(Gate.class).open();
              app.tap().awaitMore("select timer_key", 4);
              assertThat(app.bean(Gate.class).started).containsExactly("key");
            });
    app.awaitCounts(0, 0, 0);
    assertThat(app.bean(Gate.class).started).containsExactly("key", "key");
  }

  @OnEveryDatabaseAtOnce
  void aWrongClockTakesNothingOver(TestDatabase database) {
    running(database, "key").clock().shift(Duration.ofHours(-1));
    App ahead = start(database, Gate.class);
    ahead.clock().shift(Duration.ofHours(1));
    ahead.awaitChanceToTakeOver();
    assertThat(ahead.bean(Gate.class).started).isEmpty();
  }

  @OnEveryDatabaseAtOnce
  void aSilentInstanceIsTakenOverWithMovesAndCancelsKept(TestDatabase database) {
    App silent = running(database, "running", "moved", "cancelled");
    silent.timers().schedule("job", "moved", FAR, null);
    silent.timers().cancel("job", "cancelled");
    silent.tap().awaitMore("update timewheel_instances", 2);
    silent.tap().cut();
    App heir = start(database, Gate.class);
    heir.bean(Gate.class).open();
    heir.awaitCounts(1, 0, 0);
    assertThat(heir.bean(Gate.class).started).containsExactly("running");
    assertThat(heir.timers().cancel("job", "moved")).isTrue();
    eventually()
        .until(() -> heir.jdbc().queryForList("select id from timewheel_instances").isEmpty());
  }

  @OnEveryDatabaseAtOnce
  void anOutageForAllCostsNobodyAClaim(TestDatabase database) {
    App app = running(database, "key");
    App rival = start(database, Gate.class);
    rival.tap().awaitMore("select claimed_by", 2);
    rival.tap().cut();
    app.tap().cut();
    rival.awaitChanceToTakeOver();
    rival.tap().mend();
    rival.tap().awaitMore("select claimed_by", 2);
    app.tap().mend();
    rival.awaitChanceToTakeOver();
    assertThat(rival.bean(Gate.class).started).isEmpty();
  }

  @OnEveryDatabaseAtOnce
  void anOutcomeThatCannotBeStoredIsKeptAndRevivesNothing(TestDatabase database) {
    App app = running(database, "done", "moved", "cancelled");
    app.timers().schedule("job", "moved", Instant.now().plus(Duration.ofDays(1)), null);
    app.timers().cancel("job", "cancelled");
    app.tap().cut();
    app.bean(Gate.class).open();
    app.awaitChanceToTakeOver();
    app.tap().mend();
    app.clock().shift(Duration.ofHours(23));
    app.awaitCounts(1, 0, 0);
    assertThat(app.bean(Gate.class).started).hasSize(3);
    app.clock().shift(Duration.ofHours(25));
    app.bean(Gate.class).awaitStarted("done", "moved", "cancelled", "moved");
  }

  private static AtomicBoolean loseTheAnswerToTheNextRound(App app) {
    var failed = new AtomicBoolean();
    app.tap()
        .listen(
            statement -> {
              if (statement.equals("committed")
                  && Thread.currentThread().getName().contains("dispatcher")
                  && failed.compareAndSet(false, true)) {
                throw new SQLException("no answer", "08006");
              }
            });
    return failed;
  }

  @OnEveryDatabaseAtOnce
  void aClaimWhoseCommitWentUnansweredIsStillDelivered(TestDatabase database) {
    App app = start(database, Gate.class);
    AtomicBoolean failed = loseTheAnswerToTheNextRound(app);
    start(database, NoHandlers.class).timers().schedule("job", "key", Instant.EPOCH, null);
    app.bean(Gate.class).awaitStarted("key");
    assertThat(failed).isTrue();
  }

  @OnEveryDatabaseAtOnce
  void anOldOutcomeDoesNotEndANewClaimWhoseCommitWentUnanswered(TestDatabase database) {
    App app = start(database, Scripted.class, "timewheel.durable.threads=1");
    Scripted job = app.bean(Scripted.class);
    var failed = new CompletableFuture<AtomicBoolean>();
    job.then =
        (key, attempt) -> {
          job.then = (later, unused) -> {};
          app.timers().schedule("job", key, Instant.EPOCH, "second");
          failed.complete(loseTheAnswerToTheNextRound(app));
        };
    app.timers().schedule("job", "key", Instant.EPOCH, "first");
    app.awaitCounts(0, 0, 0);
    assertThat(job.calls).map(Scripted.Call::payload).containsExactly("first", "second");
    assertThat(failed.join()).isTrue();
  }

  @OnEveryDatabaseAtOnce
  void aHeartbeatJustBeforeTheTakeoverCallsItOff(TestDatabase database) {
    running(database, "key").tap().cut();
    direct(database).update("insert into timewheel_instances values ('slow', 1)");
    direct(database).update("update timewheel_timers set claimed_by = 'slow'");
    App heir = start(database, Gate.class);
    heir.tap()
        .listen(
            statement -> {
              if (statement.startsWith("select coalesce(max(beats)")) {
                direct(database).update("update timewheel_instances set beats = beats + 1");
              }
            });
    heir.tap().awaitMore("select coalesce(max(beats)", 1);
    heir.tap().awaitMore("select claimed_by", 2);
    assertThat(heir.bean(Gate.class).started).isEmpty();
  }

  static class OtherName {
    @DurableHandler("other")
    void handle(String key) {}
  }

  @OnEveryDatabaseAtOnce
  void anInstanceThatWasTakenForDeadDoesNotRunATimerBesideItself(TestDatabase database) {
    App app = running(database, "key");
    app.tap().cut();
    App judge = start(database, OtherName.class);
    judge.awaitCounts(1, 1, 0);
    app.tap().mend();
    judge.awaitCounts(1, 0, 0);
    app.tap().awaitMore("select claimed_by", 2);
    assertThat(app.bean(Gate.class).started).containsExactly("key");
    app.bean(Gate.class).open();
    app.awaitCounts(0, 0, 0);
    assertThat(app.bean(Gate.class).started).containsExactly("key", "key");
  }
}
