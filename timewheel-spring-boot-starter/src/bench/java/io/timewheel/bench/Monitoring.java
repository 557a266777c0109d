package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.timewheel.spring.Apps;
import java.util.List;
import org.springframework.context.ApplicationContext;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.Assert;

/** The median time of a Prometheus scrape and of the endpoint, in a web application on loopback. */
@EnableScheduling
final class Monitoring {
  static void measure(String subject, int pending) throws Exception {
    boolean ours = !subject.equals("Spring");
    var app =
        Apps.start(
            Monitoring.class,
            "timewheel.enabled=" + ours,
            "spring.main.web-application-type=servlet",
            "server.address=127.0.0.1",
            "server.port=0",
            "management.endpoints.web.exposure.include=prometheus,timewheel");
    var scheduler = (ThreadPoolTaskScheduler) MinimalApp.schedulerOf(app, subject);
    Operations.fill(new Subject.Spring(scheduler), new Object[pending]);
    for (String endpoint : ours ? List.of("prometheus", "timewheel") : List.of("prometheus")) {
      requestFor(3, app, endpoint);
      Scenario.figure("/actuator/" + endpoint + ", ms", requestFor(1, app, endpoint).millisAt(50));
    }
  }

  private static Lateness requestFor(int seconds, ApplicationContext app, String endpoint)
      throws Exception {
    Lateness times = new Lateness();
    long endNanos = System.nanoTime() + SECONDS.toNanos(seconds);
    for (long start = System.nanoTime(); start < endNanos; start = System.nanoTime()) {
      Assert.state(Apps.get(app, "/actuator/" + endpoint).statusCode() == 200, "Request failed");
      times.record(System.nanoTime() - start);
    }
    return times;
  }
}
