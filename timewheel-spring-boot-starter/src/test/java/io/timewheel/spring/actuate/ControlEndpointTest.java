package io.timewheel.spring.actuate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import io.timewheel.ManualTime;
import io.timewheel.spring.Apps;
import io.timewheel.spring.Job;
import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.durable.DurableTimers;
import java.net.CookieManager;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.scheduling.support.CronTrigger;

@ExtendWith(OutputCaptureExtension.class)
class ControlEndpointTest {
  static final String OPEN = "management.endpoint.timewheelcontrol.access=unrestricted";

  private static final String PATH = "/actuator/timewheelcontrol";
  private static final String SWEEP = ObservedApp.class.getName() + ".sweep";
  private static final String JSON = "application/json";

  private final HttpClient http =
      HttpClient.newBuilder().cookieHandler(new CookieManager()).build();

  @ParameterizedTest
  @CsvSource({"unrelated=true, 404", "management.endpoint.timewheelcontrol.access=read-only, 405"})
  void isClosedUntilItsAccessIsUnrestricted(String setting, int status) throws Exception {
    try (var app = ObservedApp.start("servlet", setting)) {
      assertThat(post(app, order("pause", SWEEP)).statusCode()).isEqualTo(status);
      assertThat(
              send(app, "/actuator/timewheel", order("pause", SWEEP), "Content-Type", JSON)
                  .statusCode())
          .isEqualTo(405);
      assertThat(sweep(app).status().paused()).isFalse();
      assertThat(Apps.get(app, "/actuator/timewheel").body()).doesNotContain("timewheelcontrol");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"servlet", "reactive"})
  void steersJobsAndSaysWhyNot(String stack, CapturedOutput log) throws Exception {
    try (var app = ObservedApp.start(stack, OPEN, "timewheel.max-pending=7")) {
      assertThat(Apps.json(app, "/actuator/timewheel").<String>read("$.control"))
          .isEqualTo("../timewheelcontrol");
      assertThat(Apps.get(app, PATH).statusCode()).isEqualTo(200);
      checkCrossSiteRequests(app);
      checkActions(app);
      checkRefusals(app);
      assertThat(log)
          .contains(
              "Asked over HTTP to pause the job '" + SWEEP + "' of 'taskScheduler'",
              "Asked over HTTP to run the job",
              "Asked over HTTP to resume the job",
              "Refused a request over HTTP: Unknown job 'forged?line'");
    }
  }

  @ParameterizedTest
  @CsvSource({"servlet, false", "reactive, false", "servlet, true", "reactive, true"})
  void worksBehindSecurityWithItsCsrfToken(String stack, boolean ownPort, CapturedOutput log)
      throws Exception {
    String[] settings = {
      OPEN,
      "spring.security.user.password=pw",
      ownPort ? "management.server.port=0" : "unrelated=true",
      ownPort ? "management.server.address=127.0.0.1" : "unrelated=true"
    };
    try (var app = ObservedApp.startWith("security", stack, settings)) {
      String login = "Basic " + Base64.getEncoder().encodeToString("user:pw".getBytes(UTF_8));
      String pause = order("pause", SWEEP);
      assertThat(Apps.get(app, PATH).statusCode()).isEqualTo(401);
      assertThat(post(app, pause, "Authorization", login).statusCode()).isIn(401, 403);
      assertThat(sweep(app).status().paused()).isFalse();

      DocumentContext csrf =
          JsonPath.parse(
              http.send(
                      HttpRequest.newBuilder(Apps.uri(app, PATH))
                          .header("Authorization", login)
                          .build(),
                      HttpResponse.BodyHandlers.ofString())
                  .body());
      String header = csrf.read("$.csrfHeader");
      String token = csrf.read("$.csrfToken");
      assertThat(post(app, pause, "Authorization", login, header, token).statusCode())
          .isEqualTo(200);
      assertThat(sweep(app).status().paused()).isTrue();
      assertThat(log).contains("Asked over HTTP by 'user' to pause");
    }
  }

  @Test
  void retriesTheParkedTimersOfAName(CapturedOutput log) throws Exception {
    try (var app = RemindersApp.start()) {
      app.getBean(RemindersApp.class).mailIsUp = true;
      assertThat(post(app, retry("reminder")).body())
          .isEqualTo("{\"timers\":\"reminder\",\"retried\":2}");
      await().until(() -> !app.getBean(DurableTimers.class).countsByName().containsKey("reminder"));
      assertThat(log).contains("Asked over HTTP to retry the 2 parked timer(s) of 'reminder'");
      for (String noneParked : List.of("reminder", "invoice")) {
        assertThat(post(app, retry(noneParked)).body()).contains("\"retried\":0");
      }
      checkRefusal(post(app, retry("nobody")), 404, "Unknown timers 'nobody'");
      checkRefusal(post(app, retry("no name")), 404, "Unknown timers 'no name'");
      checkRefusal(post(app, retry("")), 400, "'timers'");
      RemindersApp.renameTable(app, "timewheel_timers", "gone");
      checkRefusal(post(app, retry("reminder")), 500, "The action failed with ");
    }
  }

  @Test
  void steersDurableJobsAndNames(CapturedOutput log) throws Exception {
    try (var app = BillingApp.start()) {
      DurableTimers timers = BillingApp.timers(app);
      assertThat(post(app, order("pause", "invoices")).body())
          .contains("\"scheduler\":\"@DurableScheduled\"", "\"state\":\"PAUSED\"");
      assertThat(log).contains("Asked over HTTP to pause the durable job 'invoices'");
      assertThat(post(app, order("run", "invoices")).statusCode()).isEqualTo(200);
      await()
          .untilAsserted(
              () ->
                  assertThat(
                          Apps.json(app, "/actuator/timewheel?runs=nobody,invoices")
                              .<List<String>>read("$.durable.jobs[0].recentRuns[*].outcome"))
                      .containsExactly("SUCCEEDED"));
      assertThat(
              Apps.json(app, "/actuator/timewheel?job=ORDER").<List<String>>read("$.durable..name"))
          .containsExactly("order-expiry");

      Job namesake =
          app.getBean(TimeWheelScheduler.class).job("invoices", () -> {}, context -> Instant.MAX);
      namesake.pause();
      post(app, order("resume", "invoices"));
      assertThat(namesake.status().paused()).isFalse();
      assertThat(timers.isPaused("invoices")).isTrue();
      post(app, order("resume", "invoices", "@DurableScheduled"));
      assertThat(timers.isPaused("invoices")).isFalse();

      assertThat(post(app, onTimers("pause", "order-expiry")).body())
          .isEqualTo("{\"timers\":\"order-expiry\",\"paused\":true}");
      assertThat(timers.isPaused("order-expiry")).isTrue();
      post(app, onTimers("resume", "order-expiry"));
      assertThat(timers.isPaused("order-expiry")).isFalse();

      checkRefusal(post(app, onTimers("pause", "nobody")), 404, "Unknown timers 'nobody'");
      checkRefusal(post(app, onTimers("pause", "no name")), 404, "Unknown timers 'no name'");
      checkRefusal(post(app, onTimers("run", "order-expiry")), 400, "'job'");
      checkRefusal(post(app, order("run", "order-expiry")), 404, "Unknown job 'order-expiry'");
      checkRefusal(post(app, order("remove", "no name")), 404, "Unknown job 'no name'");
      checkRefusal(post(app, order("remove", "invoices")), 400, "A live instance declares");
    }
  }

  @Test
  void aJobDoesNotInheritTheCallersContext() {
    try (var app = ObservedApp.start("none")) {
      ThreadLocal<String> login = new InheritableThreadLocal<>();
      List<String> copied = new CopyOnWriteArrayList<>();
      app.getBean("taskScheduler", TimeWheelScheduler.class)
          .setTaskDecorator(
              task -> {
                copied.add(String.valueOf(login.get()));
                return task;
              });
      login.set("operator");
      var endpoint = new TimeWheelControlEndpoint(app);
      List.of("pause", "resume", "run")
          .forEach(action -> endpoint.control(action, SWEEP, null, null));
      assertThat(copied).containsExactly("null", "null");
    }
  }

  @Test
  void worksOverJmx(CapturedOutput log) throws Exception {
    String[] jmx = {
      "spring.jmx.enabled=true", "management.endpoints.jmx.exposure.include=*", "unrelated=true"
    };
    var name = new ObjectName("org.springframework.boot:type=Endpoint,name=Timewheelcontrol");
    try (var app = ObservedApp.start("none", jmx)) {
      assertThat(app.getBean(MBeanServer.class).isRegistered(name)).isFalse();
    }
    jmx[2] = OPEN;
    try (var app = ObservedApp.start("none", jmx)) {
      MBeanServer server = app.getBean(MBeanServer.class);
      Object reply =
          server.invoke(name, "control", new Object[] {"pause", SWEEP, "", null}, new String[0]);
      assertThat(JsonPath.parse(reply).<String>read("$.job.state")).isEqualTo("PAUSED");
      assertThat(log).contains("Asked over JMX to pause the job '" + SWEEP);
      assertThatThrownBy(
              () ->
                  server.invoke(
                      name, "control", new Object[] {"run", "nobody", null, null}, new String[0]))
          .hasStackTraceContaining("Unknown job 'nobody'");
    }
  }

  /** All that a form, a link or a script on another site can send without asking first. */
  private void checkCrossSiteRequests(ApplicationContext app) throws Exception {
    String fields = "action=pause&job=" + SWEEP;
    for (String type :
        List.of(
            "application/x-www-form-urlencoded", "text/plain", "multipart/form-data; boundary=b")) {
      for (String body : List.of("", fields, order("pause", SWEEP))) {
        assertThat(send(app, PATH + "?" + fields, body, "Content-Type", type).statusCode())
            .isGreaterThanOrEqualTo(400);
      }
    }
    assertThat(send(app, PATH + "?" + fields, "").statusCode()).isEqualTo(415);
    assertThat(send(app, PATH, order("pause", SWEEP)).statusCode()).isEqualTo(415);
    Apps.get(app, PATH + "?" + fields);
    assertThat(sweep(app).status().paused()).isFalse();
  }

  private void checkActions(ApplicationContext app) throws Exception {
    assertThat(stateAfter(app, "pause")).isEqualTo("PAUSED");
    assertThat(stateAfter(app, "run")).isEqualTo("WAITING");
    app.getBean(ManualTime.class).advance(Duration.ZERO);
    assertThat(stateAfter(app, "resume")).isEqualTo("SCHEDULED");
    assertThat(sweep(app).status().runs()).isOne();
  }

  private void checkRefusals(ApplicationContext app) throws Exception {
    checkRefusal(post(app, order("pause", "forged\\nline")), 404, "Unknown job 'forged\nline'");
    checkRefusal(post(app, order("stop", SWEEP)), 400, "but is 'stop'");
    checkRefusal(post(app, retry("reminder")), 404, "durable timers are not set up");
    checkRefusal(post(app, "{}"), 400, "but is missing");
    checkRefusal(post(app, "{\"action\": \"run\"}"), 400, "'job'");
    checkRefusal(post(app, order("run", SWEEP, "third")), 404, "Unknown scheduler 'third'");
    checkRefusal(post(app, order("run", SWEEP, "second")), 404, "Unknown job");

    Job namesake =
        app.getBean("second", TimeWheelScheduler.class)
            .job(SWEEP, () -> {}, new CronTrigger("@daily"));
    checkRefusal(post(app, order("pause", SWEEP)), 400, "[second, taskScheduler]");
    assertThat(post(app, order("pause", SWEEP, "second")).statusCode()).isEqualTo(200);
    assertThat(List.of(namesake.status().paused(), sweep(app).status().paused()))
        .containsExactly(true, false);

    app.getBean("taskScheduler", TimeWheelScheduler.class).schedule(() -> {}, Instant.MAX);
    checkRefusal(post(app, order("run", SWEEP, "taskScheduler")), 503, "at its limit");
  }

  private static void checkRefusal(HttpResponse<String> reply, int status, String reason) {
    assertThat(reply.statusCode()).isEqualTo(status);
    assertThat(JsonPath.<String>read(reply.body(), "$.error")).contains(reason);
  }

  private String stateAfter(ApplicationContext app, String action) throws Exception {
    return JsonPath.read(post(app, order(action, SWEEP)).body(), "$.job.state");
  }

  private static String order(String action, String job) {
    return order(action, job, "");
  }

  private static String order(String action, String job, String scheduler) {
    return "{\"action\": \"%s\", \"job\": \"%s\", \"scheduler\": \"%s\"}"
        .formatted(action, job, scheduler);
  }

  private static String retry(String timers) {
    return onTimers("retry", timers);
  }

  private static String onTimers(String action, String timers) {
    return "{\"action\": \"%s\", \"timers\": \"%s\"}".formatted(action, timers);
  }

  private static Job sweep(ApplicationContext app) {
    return app.getBean("taskScheduler", TimeWheelScheduler.class).findJob(SWEEP).orElseThrow();
  }

  private HttpResponse<String> post(ApplicationContext app, String json, String... headers)
      throws Exception {
    return send(
        app,
        PATH,
        json,
        Stream.concat(Stream.of("Content-Type", JSON), Stream.of(headers)).toArray(String[]::new));
  }

  private HttpResponse<String> send(
      ApplicationContext app, String path, String body, String... headers) throws Exception {
    var request =
        HttpRequest.newBuilder(Apps.uri(app, path)).POST(HttpRequest.BodyPublishers.ofString(body));
    if (headers.length > 0) {
      request.headers(headers);
    }
    return http.send(request.build(), HttpResponse.BodyHandlers.ofString());
  }
}
