package io.timewheel.spring.actuate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import io.timewheel.ManualTime;
import io.timewheel.spring.Apps;
import io.timewheel.spring.TimeWheelScheduler;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ApplicationContext;

class TimeWheelEndpointTest {
  private static final String WHEEL = "$.schedulers.taskScheduler";

  @ParameterizedTest
  @ValueSource(strings = {"servlet", "reactive"})
  void servesCountsSlotsAndThePage(String stack) throws Exception {
    try (var app = ObservedApp.start(stack)) {
      checkCounts(app);
      checkSlots(app);
      checkPage(app, "/actuator");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"servlet", "reactive"})
  void followsTheManagementPortAndBasePath(String stack) throws Exception {
    try (var app =
        ObservedApp.start(
            stack,
            "management.server.port=0",
            "management.server.address=127.0.0.1",
            "management.endpoints.web.base-path=/ops")) {
      assertThat(Apps.json(app, "/ops/timewheel").read(WHEEL + ".pending", Long.class))
          .isEqualTo(6);
      checkPage(app, "/ops");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"servlet", "reactive"})
  void thePageHasTheEndpointsSecurity(String stack) throws Exception {
    try (var app = ObservedApp.startWith("security", stack, "spring.security.user.password=pw")) {
      String login =
          "Basic " + java.util.Base64.getEncoder().encodeToString("user:pw".getBytes(UTF_8));
      for (String path :
          List.of("", "/ui", "/ui/", "/ui.js", "/ui/ui.js", "/taskScheduler/near/8")) {
        assertThat(Apps.get(app, "/actuator/timewheel" + path).statusCode()).isEqualTo(401);
        assertThat(Apps.get(app, "/actuator/timewheel" + path, "Authorization", login).statusCode())
            .isEqualTo(200);
      }
    }
  }

  @Test
  void thePageIsHiddenWithTheEndpoint() throws Exception {
    try (var app =
        ObservedApp.start("servlet", "management.endpoints.web.exposure.exclude=timewheel")) {
      assertThat(Apps.get(app, "/actuator/timewheel").statusCode()).isEqualTo(404);
      assertThat(Apps.get(app, "/actuator/timewheel/ui").statusCode()).isEqualTo(404);
    }
  }

  @Test
  void answersOverJmx() throws Exception {
    try (var app =
        ObservedApp.start(
            "none",
            "spring.jmx.enabled=true",
            "management.endpoints.jmx.exposure.include=timewheel")) {
      var server = app.getBean(javax.management.MBeanServer.class);
      var name = new ObjectName("org.springframework.boot:type=Endpoint,name=Timewheel");
      assertThat(
              JsonPath.parse(server.invoke(name, "timewheel", new Object[0], new String[0]))
                  .read(WHEEL + ".pending", Long.class))
          .isEqualTo(6);
      Object slot =
          server.invoke(name, "slot", new Object[] {"taskScheduler", "near", 8}, new String[0]);
      assertThat(JsonPath.parse(slot).read("$.pending", Long.class)).isOne();
    }
  }

  @Test
  void configpropsShowsTheSettings() throws Exception {
    try (var app =
        ObservedApp.start(
            "servlet",
            "management.endpoint.configprops.show-values=always",
            "timewheel.max-pending=77")) {
      List<Map<String, Object>> found =
          Apps.json(app, "/actuator/configprops")
              .read("$..beans.*[?(@.prefix == 'timewheel')].properties");
      assertThat(found)
          .containsExactly(
              Map.of(
                  "enabled", true, "tick", "PT0.001S", "maxPending", 77, "missedRuns", "CATCH_UP"));
    }
  }

  @Test
  void scheduledTasksShowsNextExecutions() throws Exception {
    try (var app = ObservedApp.start("servlet")) {
      List<String> times = Apps.json(app, "/actuator/scheduledtasks").read("$..nextExecution.time");
      assertThat(times)
          .hasSize(3)
          .allSatisfy(
              time ->
                  assertThat(Duration.between(Instant.now(), Instant.parse(time)))
                      .isBetween(Duration.ZERO, Duration.ofSeconds(32)));
    }
  }

  @Test
  void prometheusScrapesTheMeters() throws Exception {
    try (var app = ObservedApp.start("servlet", "timewheel.max-pending=100")) {
      ManualTime time = app.getBean(ManualTime.class);
      var scheduler = app.getBean("taskScheduler", TimeWheelScheduler.class);
      scheduler.submit(() -> {}).cancel(false);
      time.stall(Duration.ofMillis(508));
      time.advance(Duration.ZERO);
      scheduler.execute(() -> {});
      String scrape = Apps.get(app, "/actuator/prometheus").body();
      assertThat(scrape.replace("name=\"taskScheduler\"", "*").lines())
          .contains(
              "timewheel_pending{level=\"near\",*} 0.0",
              "timewheel_pending{level=\"far2\",*} 4.0",
              "timewheel_pending{level=\"overflow\",*} 1.0",
              "timewheel_pending{level=\"near\",name=\"second\"} 0.0",
              "timewheel_waiting{*} 1.0",
              "timewheel_scheduled_total{*} 8.0",
              "timewheel_fired_total{*} 1.0",
              "timewheel_cancelled_total{*} 1.0",
              "timewheel_refused_total{*} 0.0",
              "timewheel_failed_total{*} 0.0",
              "timewheel_lateness_seconds_count{*} 1",
              "timewheel_lateness_seconds_sum{*} 0.5",
              "timewheel_lateness_p99_seconds{*} 0.5",
              "timewheel_lateness_peak_seconds{*} 0.5",
              "executor_completed_tasks_total{*} 1.0",
              "executor_queued_tasks{*} 6.0",
              "executor_queue_remaining_tasks{*} 94.0",
              "executor_active_threads{*} 0.0",
              "executor_pool_size_threads{*} 0.0",
              "executor_pool_core_threads{*} 1.0",
              "executor_pool_max_threads{*} 1.0");
      assertThat(scrape)
          .contains("executor_active_threads{name=\"applicationTaskExecutor\"}")
          .doesNotContain("secret");
    }
  }

  private static void checkCounts(ApplicationContext app) throws Exception {
    DocumentContext json = Apps.json(app, "/actuator/timewheel");
    assertThat(json.<Map<String, Object>>read("$.schedulers"))
        .containsOnlyKeys("taskScheduler", "second");
    assertThat(json.<Map<String, Object>>read(WHEEL))
        .containsAllEntriesOf(
            Map.of("tick", "PT0.001S", "currentTick", 0, "pending", 6, "overflow", 1, "waiting", 0))
        .containsEntry("keyed", Map.of(ObservedApp.GROUP, 1))
        .containsEntry(
            "totals",
            Map.of("scheduled", 6, "fired", 0, "cancelled", 0, "refused", 0, "failed", 0));
    assertThat(json.<Map<String, Object>>read(WHEEL + ".levels[0]"))
        .isEqualTo(
            Map.of(
                "name",
                "near",
                "slotCount",
                256,
                "slotSpan",
                "PT0.001S",
                "cursor",
                0,
                "pending",
                1,
                "slots",
                List.of(Map.of("index", 8, "pending", 1, "dueFrom", "2027-01-01T10:00:00.008Z"))));
    assertThat(json.<List<Integer>>read(WHEEL + ".levels[*].slots[*].pending"))
        .containsExactly(1, 4);
    assertThat(json.jsonString()).doesNotContain("secret");
  }

  private static void checkSlots(ApplicationContext app) throws Exception {
    String base = "/actuator/timewheel/";
    DocumentContext slot = Apps.json(app, base + "taskScheduler/far2/1");
    String type = ObservedApp.class.getName();
    assertThat(slot.<List<String>>read("$.timers[*].name"))
        .containsExactly(type + ".sweep", type + ".poll", ObservedApp.GROUP, type + "$Charge");
    assertThat(slot.<String>read("$.timers[0].due")).isEqualTo("2027-01-01T10:00:29Z");
    assertThat(Apps.json(app, base + "taskScheduler/overflow/0").jsonString())
        .contains("Charge")
        .doesNotContain("secret");
    for (String unknown :
        List.of(
            "nobody/near/0",
            "taskScheduler/far5/0",
            "taskScheduler/far1/64",
            "taskScheduler/near/-1",
            "taskScheduler/near/x")) {
      HttpResponse<String> reply = Apps.get(app, base + unknown);
      assertThat(reply.statusCode()).isEqualTo(404);
      assertThat(reply.body()).contains("Unknown");
    }

    assertThat(Apps.get(app, base + "nobody").statusCode()).isEqualTo(404);
  }

  private static void checkPage(ApplicationContext app, String base) throws Exception {
    HttpResponse<String> page = Apps.get(app, base + "/timewheel/ui", "Accept", "text/html");
    assertThat(page.headers().firstValue("Content-Type")).contains("text/html;charset=UTF-8");
    assertThat(page.body()).contains("<title>Timewheel</title>", "▼");
    assertThat(Apps.get(app, base + "/timewheel/ui.css").headers().firstValue("Content-Type"))
        .contains("text/css;charset=UTF-8");
    assertThat(Apps.get(app, base + "/timewheel/ui-jobs.js").headers().firstValue("Content-Type"))
        .contains("text/javascript;charset=UTF-8");
    assertThat(Apps.get(app, base + "/timewheel/ui/", "Accept", "text/html").body())
        .isEqualTo(page.body());
    assertThat(Apps.get(app, base + "/timewheel/ui/ui.js").body()).contains("import");
    assertThat(Apps.get(app, base + "/timewheel", "Accept", "text/html,*/*;q=0.8").body())
        .contains("schedulers");
    for (String unknown :
        List.of("", "ui-none.js", "TimeWheelEndpoint.class", "other/ui.js", "ui/ui/ui/ui.js")) {
      assertThat(Apps.get(app, base + "/timewheel/" + unknown).statusCode()).isEqualTo(404);
    }
  }
}
