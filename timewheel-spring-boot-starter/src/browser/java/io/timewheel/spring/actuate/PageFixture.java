package io.timewheel.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.timewheel.ManualTime;
import io.timewheel.spring.Apps;
import io.timewheel.spring.Job;
import io.timewheel.spring.TimeWheelScheduler;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.springframework.context.ApplicationContext;

/** A browser for each test class, and the steps that the classes share. */
abstract class PageFixture {
  static final String PAGE = "/actuator/timewheel/ui";
  static final String SWEEP = ObservedApp.class.getName() + ".sweep";
  static final String EXPOSED = "management.endpoints.web.exposure.include=*";
  static final String SERVLET = "spring.main.web-application-type=servlet";

  static Browser browser;

  @BeforeAll
  static void launch() {
    browser = new Browser();
  }

  @AfterAll
  static void quit() {
    browser.close();
  }

  @BeforeEach
  void reset() {
    browser.resize(1280, 900);
    browser.prefer("light");
    browser.setTimeZone("UTC");
    browser.pointAway();
  }

  @AfterEach
  void leave() {
    browser.open("about:blank");
  }

  static void open(ApplicationContext app) {
    browser.open(Apps.uri(app, PAGE));
    browser.awaitText("#totals", "pending");
  }

  /** The selector of a row's button. */
  static String button(String label, String name) {
    return "[aria-label='" + label + ": " + name + "']";
  }

  /** Each refresh adds a point to the plot. */
  static void awaitRefreshes(int count) {
    int before = pointsOf("#pending-plot .series").size();
    browser.eventually(
        () ->
            assertThat(pointsOf("#pending-plot .series"))
                .hasSizeGreaterThanOrEqualTo(before + count));
  }

  /** Such as "M64.0,6.0h0" where a line starts, and "L70.5,6.0" where it goes on. */
  static List<String> pointsOf(String series) {
    return List.of(browser.find(series).getDomAttribute("d").split("(?=[ML])", -1));
  }

  static TimeWheelScheduler scheduler(ApplicationContext app) {
    return app.getBean("taskScheduler", TimeWheelScheduler.class);
  }

  static Job sweep(ApplicationContext app) {
    return scheduler(app).findJob(SWEEP).orElseThrow();
  }

  /** Adds or replaces a job, and lets one run of it fail. */
  static Job failingJob(ApplicationContext app, String name) {
    Job job = scheduler(app).job(name, () -> Integer.parseInt("x"), context -> Instant.MAX);
    job.runNow();
    assertThatThrownBy(() -> app.getBean(ManualTime.class).advance(Duration.ZERO))
        .isInstanceOf(NumberFormatException.class);
    return job;
  }
}
