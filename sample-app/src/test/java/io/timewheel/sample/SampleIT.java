package io.timewheel.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The packaged sample, over real HTTP. Tests that start their own run beside the others. */
class SampleIT {
  @TempDir static Path sharedFolder;
  private static RunningSample app;

  @BeforeAll
  static void start() throws IOException {
    app = new RunningSample(sharedFolder);
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @Test
  void anOrderExpiresUnlessItIsPaid() throws Exception {
    String paid = app.place("1h");
    String unpaid = app.place("100ms");
    assertThat(app.json("POST", "/orders/" + paid + "/pay").<String>read("$.status"))
        .isEqualTo("PAID");
    await().until(() -> app.status(unpaid).equals("EXPIRED"));
    await()
        .until(
            () ->
                app.json("GET", "/actuator/timewheel")
                        .read("$.durable.names['order-expiry'].pending", Long.class)
                    == 0);
    assertThat(app.status(paid)).isEqualTo("PAID");
    assertThat(app.send("POST", "/orders/" + paid + "/pay").statusCode()).isEqualTo(200);
    assertThat(app.send("POST", "/orders/" + unpaid + "/pay").statusCode()).isEqualTo(409);
  }

  @ParameterizedTest
  @CsvSource({
    "POST, /orders?expiresIn=soon, 400, soon",
    "POST, /orders?expiresIn=-5s, 400, PT-5S",
    "POST, /orders?expiresIn=0, 400, PT0S",
    "POST, /orders?expiresIn=99999999999999999999d, 400, 9999d",
    "POST, /orders?expiresIn=366d, 400, 365d",
    "GET, /orders/nope, 404, nope",
    "POST, /orders/nope/pay, 404, nope",
    "GET, /sessions/nope, 400, nope",
    "POST, /demo/timers?count=1000001, 400, 1000001"
  })
  void badInputGetsAProblemReply(String method, String path, int status, String named)
      throws Exception {
    HttpResponse<String> reply = app.send(method, path);
    assertThat(reply.statusCode()).isEqualTo(status);
    assertThat(reply.headers().firstValue("Content-Type")).contains("application/problem+json");
    assertThat(JsonPath.<String>read(reply.body(), "$.detail")).contains(named);
  }

  @Test
  void withAMillionTimersOrdersStillExpireAndSlotsAddUp() throws Exception {
    app.json("POST", "/sessions");
    app.json("POST", "/demo/timers");
    assertThat(app.send("POST", "/demo/timers").statusCode()).isEqualTo(409);
    String order = app.place("200ms");
    await().until(() -> app.status(order).equals("EXPIRED"));

    DocumentContext wheel =
        JsonPath.parse(
            app.json("GET", "/actuator/timewheel").<Object>read("$.schedulers.taskScheduler"));
    int pending = wheel.read("$.pending");
    int inSlots =
        wheel.<List<Integer>>read("$.levels[*].slots[*].pending").stream().mapToInt(n -> n).sum();
    assertThat(inSlots + wheel.<Integer>read("$.overflow")).isEqualTo(pending);
    assertThat(pending + wheel.<Integer>read("$.waiting") + wheel.<Integer>read("$.totals.fired"))
        .isGreaterThan(1_000_000);
    assertThat(wheel.<Integer>read("$.keyed.sessions")).isOne();
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void everyAcknowledgedOrderExpiresAfterAKill(@TempDir Path folder) throws Exception {
    List<String> orders = new ArrayList<>();
    try (var first = new RunningSample(folder)) {
      for (int i = 0; i < 200; i++) {
        orders.add(first.place(10 * i + 1 + "ms"));
      }
    }
    try (var second = new RunningSample(folder)) {
      for (String order : orders) {
        await()
            .pollDelay(Duration.ZERO)
            .atMost(Duration.ofSeconds(40))
            .until(() -> second.status(order).equals("EXPIRED"));
      }
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void runsFromItsAheadOfTimeCode(@TempDir Path folder) throws Exception {
    try (var aot = new RunningSample(folder, "-Dspring.aot.enabled=true")) {
      String order = aot.place("10ms");
      await().until(() -> aot.status(order).equals("EXPIRED"));
      assertThat(aot.output()).contains("AOT-processed", "orders are open");
      assertThat(
              aot.json("GET", "/actuator/timewheel")
                  .<Integer>read("$.schedulers.taskScheduler.totals.fired"))
          .isPositive();
    }
  }
}
