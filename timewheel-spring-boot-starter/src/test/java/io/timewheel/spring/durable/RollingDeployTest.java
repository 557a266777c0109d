package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** The declaration of the instance that started last stands, for as long as that version lives. */
class RollingDeployTest extends OnDatabases {
  private static final String YEARLY = "cron=@yearly";
  private static final String EACH_SECOND = "cron=* * * * * *";

  private static List<Instant> runs(App app) {
    return app.bean(DurableScheduledTest.Nightly.class).runs;
  }

  private static void awaitYearly(App app) {
    eventually()
        .until(
            () -> {
              DurableTimer job = app.timers().find("nightly", DurableScheduled.KEY).orElseThrow();
              return job.dueAt().isAfter(Instant.now().plusSeconds(2))
                  && job.dueAt().toString().endsWith("-01-01T00:00:00Z");
            });
  }

  @OnEveryDatabaseAtOnce
  void anOldInstanceRunsTheNewScheduleAndARollBackRestoresItsOwn(TestDatabase database) {
    App old = start(database, DurableScheduledTest.Nightly.class, YEARLY);
    App fresh = start(database, DurableScheduledTest.Nightly.class, EACH_SECOND);
    fresh.clock().shift(Duration.ofSeconds(-5)); // So that the old one is first to each run.
    int before = runs(old).size();
    eventually().until(() -> runs(old).size() >= before + 6);

    App rolledBack = start(database, DurableScheduledTest.Nightly.class, YEARLY);
    awaitYearly(rolledBack);
    fresh.awaitChanceToTakeOver();
    fresh.awaitChanceToTakeOver();
    assertThat(
            rolledBack
                .timers()
                .find("nightly", DurableScheduled.KEY)
                .orElseThrow()
                .dueAt()
                .toString())
        .endsWith("-01-01T00:00:00Z");
  }

  @OnEveryDatabaseAtOnce
  void theScheduleOfAVersionThatIsWithdrawnGoesWithIt(TestDatabase database) {
    App old = start(database, DurableScheduledTest.Nightly.class, YEARLY);
    start(database, DurableScheduledTest.Nightly.class, EACH_SECOND).close();
    awaitYearly(old);
  }
}
