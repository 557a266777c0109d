package io.timewheel.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.jayway.jsonpath.DocumentContext;
import io.timewheel.ManualTime;
import io.timewheel.spring.Apps;
import io.timewheel.spring.TimeWheelScheduler;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.scheduling.support.CronTrigger;

class JobsInEndpointTest {
  private static final String WHEEL = "$.schedulers.taskScheduler";
  private static final CronTrigger DAILY = new CronTrigger("0 0 3 * * *");

  @Test
  void showsTheJobThatHangsAndThoseBehindIt() throws Exception {
    try (var app = ObservedApp.start("servlet")) {
      var scheduler = app.getBean("taskScheduler", TimeWheelScheduler.class);
      ManualTime time = app.getBean(ManualTime.class);
      CompletableFuture<DocumentContext> during = new CompletableFuture<>();
      scheduler.job("parse", () -> Integer.parseInt("secret"), DAILY).runNow();
      scheduler
          .job(
              "hang",
              () -> {
                time.stall(Duration.ofMillis(34_500));
                try {
                  during.complete(Apps.json(app, "/actuator/timewheel"));
                } catch (Exception e) {
                  during.completeExceptionally(e);
                }
              },
              DAILY)
          .runNow();
      assertThatThrownBy(() -> time.advance(Duration.ZERO))
          .isInstanceOf(NumberFormatException.class);

      DocumentContext json = during.get();
      assertThat(json.<List<String>>read(WHEEL + ".jobs[*].state"))
          .containsExactly("RUNNING", "SCHEDULED", "WAITING", "WAITING");
      assertThat(json.<Map<String, Object>>read(WHEEL + ".jobs[0]"))
          .containsAllEntriesOf(
              Map.of(
                  "name", "hang",
                  "schedule", "cron 0 0 3 * * *",
                  "problem", "STUCK",
                  "runningSince", "2027-01-01T10:00:00Z",
                  "nextRun", "2027-01-02T03:00:00Z"));
      assertThat(json.<Map<String, Object>>read(WHEEL + ".jobs[1]"))
          .containsAllEntriesOf(Map.of("problem", "FAILING", "runs", 1, "failures", 1))
          .containsEntry(
              "lastRun",
              Map.of(
                  "started", "2027-01-01T10:00:00Z",
                  "durationMillis", 0.0,
                  "latenessMillis", 0.0,
                  "outcome", "FAILED",
                  "error", "java.lang.NumberFormatException"));
      assertThat(json.<Map<String, Object>>read(WHEEL + ".jobs[2]"))
          .containsAllEntriesOf(Map.of("problem", "OVERDUE", "nextRun", "2027-01-01T10:00:29Z"));
      assertThat(json.<Map<String, Object>>read(WHEEL + ".jobCounts"))
          .isEqualTo(Map.of("total", 4, "stuck", 1, "failing", 1, "overdue", 1, "paused", 0));
      assertThat(json.<Double>read(WHEEL + ".longestRunMillis")).isEqualTo(34_500);
      assertThat(json.jsonString()).doesNotContain("secret");
    }
  }

  @Test
  void ofAHundredThousandJobsItListsThoseThatMatterAndFindsAnyOther() throws Exception {
    try (var app = ObservedApp.start("servlet")) {
      var scheduler = app.getBean("taskScheduler", TimeWheelScheduler.class);
      for (int i = 0; i < 100_000; i++) {
        scheduler.job("tenant-" + i, () -> {}, DAILY);
      }
      scheduler.findJob("tenant-99998").orElseThrow().pause();
      scheduler.job("tenant-99999", () -> Integer.parseInt("x"), DAILY).runNow();
      assertThatThrownBy(() -> app.getBean(ManualTime.class).advance(Duration.ZERO))
          .isInstanceOf(NumberFormatException.class);

      DocumentContext json = Apps.json(app, "/actuator/timewheel");
      assertThat(json.<List<String>>read(WHEEL + ".jobs[*].name"))
          .hasSize(100)
          .startsWith("tenant-99999")
          .endsWith("tenant-99998");
      assertThat(json.<Integer>read(WHEEL + ".jobCounts.total")).isEqualTo(100_002);
      assertThat(json.jsonString().length()).isLessThan(30_000);
      assertThat(
              Apps.json(app, "/actuator/timewheel?job=ANT-77777")
                  .<List<String>>read(WHEEL + ".jobs[*].name"))
          .containsExactly("tenant-77777");
    }
  }
}
