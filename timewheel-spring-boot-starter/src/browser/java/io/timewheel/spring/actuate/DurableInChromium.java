package io.timewheel.spring.actuate;

import static io.timewheel.spring.actuate.BillingApp.JOB;
import static io.timewheel.spring.actuate.BillingApp.TIMERS;
import static io.timewheel.spring.actuate.BillingApp.advance;
import static io.timewheel.spring.actuate.BillingApp.timers;
import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.spring.Apps;
import io.timewheel.spring.durable.Databases;
import io.timewheel.spring.durable.DurableScheduled;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** What the person on call sees of durable jobs and timers, and can do about them. */
class DurableInChromium extends PageFixture {
  private static final String CALM = "Nothing needs attention.";

  @ParameterizedTest
  @ValueSource(ints = {1280, 390})
  void aHangingJobIsStuckAndAThrowingOneIsFailing(int width) throws IOException {
    try (var app = BillingApp.start()) {
      browser.resize(width, 900);
      open(app);
      CountDownLatch mayEnd = BillingApp.hang(app);
      advance(app, Duration.ofSeconds(90));
      browser.awaitText("#jobs", "Stuck", "running for 1.5 min on " + runningOn(app));
      assertThat(browser.text("#attention")).isEqualTo("Needs attention: 1 stuck cluster job.");
      mayEnd.countDown();
      browser.awaitText("#attention", CALM);

      BillingApp.runOnce(app, BillingApp::fail);
      timers(app).schedule(TIMERS, "secret-order", Duration.ZERO, "secret payload");
      for (String table : List.of("#jobs", "#durable-names")) {
        browser.awaitText(table, "Failing", "IllegalStateException, next attempt in 30 s");
      }
      browser.awaitText("#attention", "1 failing cluster job, failing timers of order-expiry.");
      assertThat(counts()).containsExactly("1", "0", "1", "0");
      advance(app, Duration.ofSeconds(30));
      browser.awaitText(
          "#jobs", "Failing", "IllegalStateException, attempts used up, next attempt in 3 h");
      browser.eventually(() -> assertThat(counts()).containsExactly("0", "0", "0", "1"));

      browser.click(button("Recent runs", JOB));
      browser.awaitText(".run-list", "Failed, attempt 2, IllegalStateException");
      assertThat(browser.text("body")).doesNotContain("secret");
      assertThat(browser.number("document.documentElement.scrollWidth")).isLessThanOrEqualTo(width);
      browser.screenshot("page-durable-" + width);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1280, 1000, 390})
  void theKeyboardOpensPausesAndRunsAJobAndHoldsBackAName(int width) throws IOException {
    try (var app = BillingApp.start()) {
      scheduler(app).job(JOB, () -> {}, context -> Instant.MAX);
      for (int seconds : List.of(4, 2)) {
        BillingApp.runOnce(
            app,
            () -> {
              advance(app, Duration.ofSeconds(seconds));
              return null;
            });
      }
      browser.resize(width, 900);
      open(app);
      browser.awaitText(
          "#jobs tr:nth-child(2)",
          "Cluster cron 0 0 3 * * * in UTC",
          "in 3 h",
          "Succeeded now",
          "took 2 s");
      assertThat(browser.text("#jobs tr:first-child")).contains(JOB, "This instance");

      browser.press(Keys.TAB, Keys.TAB, Keys.TAB, Keys.TAB, Keys.ENTER);
      browser.awaitText(".run-list", "12:00:04", "2 s", "12:00:00", "4 s");
      assertThat(browser.focused().getDomAttribute("aria-expanded")).isEqualTo("true");
      assertThat(browser.findAll(".runs .bar"))
          .extracting(bar -> bar.getDomAttribute("height"))
          .containsExactly("27", "54");
      assertThat(browser.topOf(".runs")).isGreaterThan(browser.topOf(".opener"));

      browser.press(Keys.TAB, Keys.ENTER);
      browser.awaitText("#outcome", "Paused invoices on all instances, until it is resumed.");
      browser.awaitText("#jobs tr:nth-child(2)", "Paused", "on all instances");
      assertThat(scheduler(app).findJob(JOB).orElseThrow().status().paused()).isFalse();
      browser.press(Keys.TAB, Keys.SPACE);
      browser.eventually(() -> assertThat(browser.findAll(".runs .bar")).hasSize(3));

      browser.press(Keys.TAB, Keys.TAB, Keys.ENTER);
      browser.awaitText("#durable-names", "Paused", "Resume");
      assertThat(timers(app).isPaused(TIMERS)).isTrue();
      assertThat(browser.text("#attention"))
          .isEqualTo(CALM + " 1 job is paused. The timers of 1 name are paused.");
      browser.screenshot("page-runs-" + width);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1280, 390})
  void timersThatAreJustDueAreOnTime(int width) {
    try (var app = BillingApp.start()) {
      browser.resize(width, 900);
      app.getBean(BillingApp.class).work = () -> new CountDownLatch(1).await(1, TimeUnit.MINUTES);
      for (int order = 0; order < 100; order++) {
        timers(app).schedule(TIMERS, "order-" + order, Duration.ZERO, null);
      }
      advance(app, Duration.ofSeconds(4));
      open(app);
      browser.eventually(() -> assertThat(counts().subList(0, 2)).doesNotContain("0", "–"));
      assertThat(timers(app).counts().overdue()).isPositive();
      assertThat(browser.text("#durable-names")).contains("On time");
      assertThat(browser.text("#attention")).isEqualTo(CALM);
      advance(app, Duration.ofSeconds(2));
      browser.awaitText("#attention", "overdue timers of order-expiry");
    }
  }

  @Test
  void anActionOnOneInstanceShowsOnTheOther() {
    List<String> database = Databases.postgres();
    try (var web = BillingApp.start(BillingApp.Time.class, database)) {
      try (var worker = BillingApp.start(BillingApp.class, database)) {
        timers(web).schedule(TIMERS, "order", Duration.ofDays(1), null);
        open(web);
        browser.awaitText("#durable-names", TIMERS);
        browser.click(button("Pause", JOB));
        browser.awaitText("#outcome", "Paused " + JOB);
        browser.click(button("Pause", TIMERS));
        browser.awaitText("#outcome", "Paused " + TIMERS);
        browser.click(button("Run now", JOB));
        browser.awaitText("#outcome", "Asked for a run");

        open(worker);
        browser.awaitText("#jobs", "Paused", "Succeeded");
        browser.awaitText("#durable-names", "Paused");
        browser.click(button("Resume", JOB));
        browser.awaitText("#outcome", "Resumed");

        open(web);
        browser.awaitText("#jobs", "Scheduled");
        CountDownLatch mayEnd = BillingApp.hang(worker);
        advance(web, Duration.ofSeconds(30));
        browser.awaitText("#jobs", "Stuck", "running for 30 s on " + runningOn(worker));
        mayEnd.countDown();
        browser.awaitText("#attention", CALM);
      }
      advance(web, Duration.ofMinutes(2));
      browser.awaitText("#attention", "1 undeclared cluster job");
      browser.click(button("Remove", JOB));
      browser.awaitText("#outcome", "Removed invoices.");
      browser.awaitText("#job-counts", "None.");
    }
  }

  @Import(BillingApp.class)
  static class OwnScheduler {
    @Bean
    TaskScheduler taskScheduler() {
      return new ThreadPoolTaskScheduler();
    }
  }

  @Test
  void durableJobsShowWithNoWheelAndAreDimmedWhileTheyCannotBeRead() {
    try (var app = BillingApp.start(OwnScheduler.class, BillingApp.newDatabase())) {
      browser.open(Apps.uri(app, PAGE));
      browser.awaitText("#jobs", JOB, "Scheduled");
      assertThat(browser.find("#wheel").isDisplayed()).isFalse();
      RemindersApp.renameTable(app, "timewheel_timers", "gone");
      browser.awaitText("#durable-notice", "cannot be read");
      assertThat(browser.find("#jobs tr").getCssValue("opacity")).isEqualTo("0.5");
    }
  }

  private static String runningOn(ApplicationContext app) {
    return timers(app).find(JOB, DurableScheduled.KEY).orElseThrow().runningOn();
  }

  /** Waiting, running, retrying and parked. */
  private static List<String> counts() {
    return browser.findAll("#durable-names .number").stream().map(WebElement::getText).toList();
  }
}
