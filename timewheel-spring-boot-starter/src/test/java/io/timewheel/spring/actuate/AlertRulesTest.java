package io.timewheel.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import com.zaxxer.hikari.HikariDataSource;
import io.micrometer.core.instrument.MeterRegistry;
import io.timewheel.ManualTime;
import io.timewheel.spring.Apps;
import io.timewheel.spring.Docs;
import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.durable.DurableTimers;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.context.ApplicationContext;
import org.springframework.core.task.TaskRejectedException;
import org.yaml.snakeyaml.Yaml;

/** Applies the manual's Prometheus rules to real scrapes, leaving out only how long they wait. */
class AlertRulesTest {
  private static final Pattern RULES = Pattern.compile("```yaml\n(groups:.*?)```", Pattern.DOTALL);

  /** Each test starts with counters at zero, so a counter's value is its increase. */
  private static final Pattern EXPRESSION =
      Pattern.compile("(?:increase\\((\\w+_total)\\[\\w+]\\)|(\\w+)) > (\\d+)");

  @Test
  void aStallAlertsWhileItLasts() throws Exception {
    try (var app = ObservedApp.start("servlet")) {
      ManualTime time = app.getBean(ManualTime.class);
      assertThat(firing(app)).isEmpty();
      Future<List<Set<String>>> during =
          scheduler(app)
              .submit(
                  () -> {
                    scheduler(app).execute(() -> {});
                    time.stall(Duration.ofMinutes(2));
                    Set<String> early = firing(app);
                    time.stall(Duration.ofHours(1));
                    return List.of(early, firing(app));
                  });
      time.advance(Duration.ZERO);
      assertThat(during.get())
          .containsExactly(
              Set.of("TimewheelStalled"), Set.of("TimewheelStalled", "TimewheelLongRun"));
      time.advance(Duration.ZERO);
      assertThat(firing(app)).isEmpty();
    }
  }

  @Test
  void aFailureAndARefusalAlert() throws Exception {
    try (var app = ObservedApp.start("servlet", "timewheel.max-pending=7")) {
      scheduler(app).job("parse", () -> Integer.parseInt("x"), context -> null).runNow();
      assertThatThrownBy(() -> scheduler(app).execute(() -> {}))
          .isInstanceOf(TaskRejectedException.class);
      assertThat(firing(app)).containsExactly("TimewheelRefusing");
      assertThatThrownBy(() -> app.getBean(ManualTime.class).advance(Duration.ZERO))
          .isInstanceOf(NumberFormatException.class);
      assertThat(firing(app)).containsExactly("TimewheelFailing", "TimewheelRefusing");
    }
  }

  @Test
  void parkedAndOverdueDurableTimersAlertUntilTheyAreDealtWith() {
    try (var app = RemindersApp.start()) {
      await()
          .untilAsserted(
              () ->
                  assertThat(firing(app))
                      .containsExactly(
                          "DurableFailing", "DurableTimersOverdue", "DurableTimersParked"));
      DurableTimers timers = app.getBean(DurableTimers.class);
      app.getBean(RemindersApp.class).mailIsUp = true;
      timers.retryAll("reminder");
      timers.cancel("invoice", "secret-3");
      await().untilAsserted(() -> assertThat(firing(app)).isEmpty());
    }
  }

  @Test
  void aDurableJobAlertsWhenStuckFailingLongWithoutSuccessOrUndeclared() {
    List<String> database = BillingApp.newDatabase();
    try (var other = BillingApp.start(BillingApp.Time.class, database)) {
      try (var app = BillingApp.start(BillingApp.class, database)) {
        CountDownLatch mayEnd = BillingApp.hang(app);
        BillingApp.advance(app, Duration.ofSeconds(11));
        awaitFiring(app, "DurableStuck");
        mayEnd.countDown();
        awaitFiring(app);
        BillingApp.runOnce(app, BillingApp::fail);
        awaitFiring(app, "DurableFailing");
        mayEnd = BillingApp.hang(app);
        BillingApp.advance(app, Duration.ofMinutes(1));
        awaitFiring(app, "DurableFailing", "DurableStuck");
        mayEnd.countDown();
        awaitFiring(app);
        BillingApp.runOnce(app, () -> null);
        BillingApp.timers(app).pause(BillingApp.JOB);
        awaitFiring(app, "DurablePaused");
        BillingApp.advance(app, Duration.ofHours(27));
        awaitFiring(app, "DurableJobNoSuccess", "DurablePaused");
      }
      BillingApp.advance(other, Duration.ofHours(28));
      awaitFiring(other, "DurableJobNoSuccess", "DurableJobUndeclared");
    }
  }

  @Test
  void aDatabaseThatCannotBeReadAlerts() {
    try (var app = BillingApp.start(BillingApp.class, BillingApp.newDatabase())) {
      awaitFiring(app);
      app.getBean(HikariDataSource.class).close();
      awaitFiring(app, "DurableUnreadable");
    }
  }

  private static void awaitFiring(ApplicationContext app, String... alerts) {
    await().untilAsserted(() -> assertThat(firing(app)).containsExactly(alerts));
  }

  static class Bare {}

  @Test
  void withRealThreadsBothAgesGrowBehindAHangingJob() {
    try (var app = Apps.start(Bare.class)) {
      MeterRegistry meters = app.getBean(MeterRegistry.class);
      Supplier<List<Double>> ages =
          () ->
              Stream.of("waiting", "running")
                  .map(name -> meters.get("timewheel." + name + ".age").timeGauge().value())
                  .toList();
      Semaphore mayEnd = new Semaphore(0);
      scheduler(app).job("hang", mayEnd::acquireUninterruptibly, context -> null).runNow();
      scheduler(app).schedule(() -> {}, Instant.now().plusMillis(50));
      try {
        await().untilAsserted(() -> assertThat(ages.get()).allMatch(seconds -> seconds > 0.5));
      } finally {
        mayEnd.release();
      }
      await().untilAsserted(() -> assertThat(ages.get()).containsOnly(0.0));
    }
  }

  private static Set<String> firing(ApplicationContext app) throws Exception {
    String scrape = Apps.get(app, "/actuator/prometheus").body();
    Set<String> firing = new TreeSet<>();
    for (Map<String, String> rule : rules()) {
      Matcher expression = EXPRESSION.matcher(rule.get("expr"));
      assertThat(expression.matches()).as(rule.get("expr")).isTrue();
      String meter = Objects.requireNonNullElse(expression.group(1), expression.group(2));
      double threshold = Double.parseDouble(expression.group(3));
      if (Pattern.compile("^" + meter + "(?:\\{.*})? (\\S+)$", Pattern.MULTILINE)
          .matcher(scrape)
          .results()
          .anyMatch(sample -> Double.parseDouble(sample.group(1)) > threshold)) {
        firing.add(rule.get("alert"));
      }
    }
    return firing;
  }

  private static List<Map<String, String>> rules() throws IOException {
    Matcher block = RULES.matcher(Files.readString(Docs.root().resolve("docs/monitoring.md")));
    assertThat(block.find()).isTrue();
    return JsonPath.read(new Yaml().<Object>load(block.group(1)), "$.groups[*].rules[*]");
  }

  private static TimeWheelScheduler scheduler(ApplicationContext app) {
    return app.getBean("taskScheduler", TimeWheelScheduler.class);
  }
}
