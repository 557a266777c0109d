package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.DocumentContext;
import com.zaxxer.hikari.HikariDataSource;
import io.timewheel.spring.Apps;
import io.timewheel.spring.durable.internal.DatabaseTimers;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.support.TransactionTemplate;

class DurableSetUpTest {
  static class Handler {
    @DurableHandler("job")
    void handle(String key) {
      throw new IllegalStateException("always");
    }
  }

  static class Twice extends Handler {
    @DurableHandler("job")
    void again(String key) {}
  }

  static class WrongShape {
    @DurableHandler("job")
    void handle(long key) {}
  }

  @Async
  static class Hasty extends Handler {}

  static class Nothing {}

  @Test
  void refusesAWriteThatNothingWouldCommit() {
    try (var app =
        start(
            Nothing.class,
            "spring.datasource.hikari.auto-commit=false",
            "timewheel.durable.initialize-schema=always")) {
      var elsewhere =
          new org.springframework.jdbc.datasource.DriverManagerDataSource("jdbc:h2:mem:");
      var transaction =
          new TransactionTemplate(
              new org.springframework.jdbc.support.JdbcTransactionManager(elsewhere));
      assertThatIllegalStateException()
          .isThrownBy(
              () ->
                  transaction.executeWithoutResult(
                      status ->
                          app.getBean(DurableTimers.class)
                              .schedule("job", "key", Instant.now(), null)))
          .withMessageContaining("nothing would commit");
    }
  }

  private static ConfigurableApplicationContext start(Class<?> app, String... settings) {
    return Apps.startWith("datasource", app, settings);
  }

  @Test
  void needsADataSourceAndCanBeSwitchedOff() {
    try (var none = Apps.start(Nothing.class);
        var off = start(Nothing.class, "timewheel.durable.enabled=false")) {
      assertThat(none.getBeansOfType(DurableTimers.class)).isEmpty();
      assertThat(off.getBeansOfType(DurableTimers.class)).isEmpty();
    }
  }

  @Test
  void mistakesStopStartUp() {
    assertThatThrownBy(() -> start(Handler.class, "timewheel.durable.initialize-schema=never"))
        .hasStackTraceContaining("initialize-schema=always");
    assertThatThrownBy(() -> start(Hasty.class)).hasStackTraceContaining("not be @Async");
    assertThatThrownBy(() -> start(Twice.class)).hasStackTraceContaining("'job' have two handlers");
    assertThatThrownBy(() -> start(WrongShape.class)).hasStackTraceContaining("handle(long)");
    assertThatThrownBy(() -> start(Handler.class, "timewheel.durable.threads=0"))
        .hasStackTraceContaining("timewheel.durable.threads with value '0'");
  }

  @Test
  void theEndpointAndTheMetersShowCounts() throws Exception {
    try (var app =
        start(
            Handler.class,
            "spring.main.web-application-type=servlet",
            "management.endpoints.web.exposure.include=*",
            "timewheel.durable.max-attempts=1")) {
      DurableTimers timers = app.getBean(DurableTimers.class);
      timers.schedule("job", "secret-parked", Instant.now(), null);
      await().until(() -> timers.counts().parked() == 1);
      app.getBean(DatabaseTimers.class).stop();
      timers.schedule("job", "secret-overdue", Instant.EPOCH, "secret");
      timers.schedule("job", "secret-later", Instant.now().plusSeconds(3600), "secret");
      await()
          .untilAsserted(
              () -> {
                DocumentContext report = Apps.json(app, "/actuator/timewheel");
                assertThat(report.<Map<String, Object>>read("$.durable"))
                    .containsAllEntriesOf(
                        Map.of(
                            "pending",
                            2,
                            "overdue",
                            1,
                            "parked",
                            1,
                            "names",
                            Map.of("job", Map.of("pending", 2, "overdue", 1, "parked", 1))));
                assertThat(report.<Boolean>read("$.durableStatus.readable")).isTrue();
                assertThat(report.jsonString()).doesNotContain("secret");
                assertThat(Apps.get(app, "/actuator/prometheus").body())
                    .contains(
                        "timewheel_durable_pending 2.0",
                        "timewheel_durable_overdue 1.0",
                        "timewheel_durable_parked 1.0",
                        "timewheel_durable_timers{name=\"job\",state=\"pending\"} 2.0")
                    .doesNotContain("secret");
              });
      app.getBean(HikariDataSource.class).close();
      await()
          .untilAsserted(
              () ->
                  assertThat(
                          Apps.json(app, "/actuator/timewheel")
                              .<Map<String, Object>>read("$")
                              .get("durable"))
                      .isNull());
      DocumentContext unreadable = Apps.json(app, "/actuator/timewheel");
      assertThat(unreadable.<Boolean>read("$.durableStatus.readable")).isFalse();
      assertThat(unreadable.<Integer>read("$.durableStatus.ageMillis")).isNotNegative();
    }
  }
}
