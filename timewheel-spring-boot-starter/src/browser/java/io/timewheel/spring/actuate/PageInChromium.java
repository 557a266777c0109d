package io.timewheel.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.example.Shop;
import io.timewheel.ManualTime;
import io.timewheel.spring.Apps;
import io.timewheel.spring.durable.DurableTimers;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.springframework.scheduling.support.CronTrigger;

/** The page in a real browser. Screenshots go to {@code target}. */
class PageInChromium extends PageFixture {
  @ParameterizedTest
  @CsvSource({"servlet, light, 'rgba(255, 255, 255, 1)'", "reactive, dark, 'rgba(18, 23, 30, 1)'"})
  void drawsTheWheelAndFollowsItUnderAnyPath(String stack, String scheme, String background) {
    browser.prefer(scheme);
    try (var app =
        ObservedApp.start(
            stack,
            ControlEndpointTest.OPEN,
            "management.server.port=0",
            "management.server.address=127.0.0.1",
            "management.endpoints.web.base-path=/ops",
            "management.endpoints.web.path-mapping.timewheel=look/wheel",
            "management.endpoints.web.path-mapping.timewheelcontrol=steer")) {
      scheduler(app).job(ObservedApp.GROUP, () -> {}, context -> Instant.MAX);
      browser.open(Apps.uri(app, "/ops/look/wheel/ui"));
      browser.awaitText("#totals", "pending\n7");
      assertThat(browser.findAll(".slot")).hasSize(256 + 4 * 64);
      assertThat(browser.findAll(".cursor")).hasSize(5);
      assertThat(browser.findAll(".bar")).hasSize(2);
      assertThat(browser.find("body").getCssValue("background-color")).isEqualTo(background);

      browser.click("#far2-1");
      browser.awaitText(
          "#slot-window", "From Jan 1, 2027, 10:00:16.384", "until Jan 1, 2027, 10:00:32.768");
      browser.awaitText(
          "#timers", "ObservedApp.sweep Jan 1, 2027, 10:00:29.000", ObservedApp.GROUP);
      browser.click("#jobs tr:first-child button");
      browser.awaitText("#outcome", "Paused " + ObservedApp.GROUP);
      assertThat(browser.findAll("img")).isEmpty();

      app.getBean(ManualTime.class).advance(Duration.ofMillis(128));
      browser.awaitText("#totals", "fired\n1");
      assertThat(browser.find(".cursor").getDomAttribute("transform")).startsWith("rotate(180.");
      assertThat(
              (List<?>)
                  browser.script(
                      "return performance.getEntriesByType('resource').map(r => r.name)"))
          .isNotEmpty()
          .allMatch(url -> url.toString().startsWith(Apps.uri(app, "/ops/").toString()));
    }
  }

  @Test
  void leadsWithTheJobsThatNeedAttention() throws IOException {
    try (var app =
        Apps.startWith(
            "datasource",
            Shop.class,
            SERVLET,
            EXPOSED,
            ControlEndpointTest.OPEN,
            "timewheel.durable.initialize-schema=always")) {
      Shop shop = app.getBean(Shop.class);
      CompletableFuture<Void> morning = shop.haveABadMorning(app.getBean(DurableTimers.class));
      try {
        open(app);
        assertThat(browser.findAll("#jobs .state"))
            .extracting(WebElement::getText)
            .containsExactly(
                "Stuck", "Failing", "Overdue", "Scheduled", "Scheduled", "Paused", "Scheduled");
        assertThat(browser.text("#jobs tr:nth-child(1)"))
            .contains("Shop.syncStock", "every 15m", "running for 3.4 min");
        assertThat(browser.text("#jobs tr:nth-child(2)"))
            .contains("ResourceAccessException")
            .doesNotContain("bank");
        assertThat(
                browser.findAll("#jobs tr").stream()
                    .map(row -> row.getCssValue("background-color"))
                    .distinct())
            .hasSize(3);
        assertThat(browser.text("#attention"))
            .contains("Needs attention: 1 stuck job", "1 failing job", "1 overdue job");
        browser.click(button("Recent runs", "settle-payments"));
        browser.awaitText(".run-list", "Succeeded", "Failed");
        photograph();
      } finally {
        shop.letTheSupplierAnswer();
      }
      assertThatThrownBy(morning::join).hasMessageContaining("The bank is down");
      browser.eventually(() -> assertThat(browser.text("#jobs")).doesNotContain("Stuck"));
    }
  }

  @Test
  void theWheelIsOneTabStopWithArrowKeys() {
    try (var app = ObservedApp.start("servlet")) {
      scheduler(app).schedule(() -> {}, scheduler(app).getClock().instant().plusMillis(100));
      browser.resize(1280, 500);
      open(app);
      assertThat(browser.findAll(".actions")).noneMatch(WebElement::isDisplayed);
      browser.press(Keys.TAB, Keys.TAB, Keys.TAB);
      assertThat(browser.focused().getDomAttribute("id")).isEqualTo("wheel");
      assertThat(chosenAfter()).isEqualTo("near-8");
      assertThat(chosenAfter(Keys.ARROW_RIGHT)).isEqualTo("near-100");
      assertThat(chosenAfter(Keys.ARROW_RIGHT)).isEqualTo("near-8");
      assertThat(chosenAfter(Keys.ARROW_DOWN, Keys.ARROW_LEFT)).isEqualTo("far1-63");
      assertThat(chosenAfter(Keys.ARROW_DOWN, Keys.ARROW_DOWN, Keys.ARROW_UP, Keys.ENTER))
          .isEqualTo("far2-1");
      browser.awaitText("#slot-title", "far2 1: 4 pending");

      browser.press(Keys.HOME);
      browser.eventually(() -> assertThat(browser.number("scrollY")).isZero());
      browser.press(Keys.PAGE_DOWN);
      browser.eventually(() -> assertThat(browser.number("scrollY")).isPositive());
      browser.press(Keys.TAB);
      assertThat(browser.focused().getText()).isEqualTo("far2 1: 4");
      browser.pressWith(Keys.SHIFT, Keys.TAB);
      assertThat(browser.focused().getDomAttribute("id")).isEqualTo("wheel");
      browser.pressWith(Keys.SHIFT, Keys.TAB);
      assertThat(browser.focused().getDomAttribute("id")).isEqualTo("live");
    }
  }

  @Test
  void aRestartIsAGapAndOldFiguresSayThatTheyAre() throws IOException {
    String port;
    try (var app = ObservedApp.start("servlet")) {
      port = app.getEnvironment().getProperty("local.server.port");
      browser.resize(1280, 500);
      open(app);
      awaitRefreshes(1);
      assertThat(browser.text("#lateness")).startsWith("No samples");
      assertThat(browser.find("#lateness-plot .series").getDomAttribute("d")).isEmpty();
    }
    browser.awaitText("#app-reason", "The application cannot be reached.");
    browser.script("const now = Date.now; Date.now = () => now() + 85000; scrollTo(0, 10000)");
    browser.awaitText("#app-age", "The figures are 1 min");
    assertThat(browser.number("scrollY")).isPositive();
    assertThat(browser.isInView("#app-notice")).isTrue();
    assertThat(browser.find("#figures").getCssValue("opacity")).isEqualTo("0.5");
    browser.screenshot("page-down");

    try (var app = ObservedApp.start("servlet", "server.port=" + port)) {
      app.getBean(ManualTime.class).advance(Duration.ofMillis(8));
      browser.awaitText("#lateness", "p99 0");
      assertThat(browser.text("#notices")).isEmpty();
      assertThat(browser.find("#figures").getCssValue("opacity")).isEqualTo("1");
      List<Double> starts = startsOfLines("#pending-plot .series");
      assertThat(starts).hasSizeGreaterThan(1);
      assertThat(starts.get(starts.size() - 1) - starts.get(0))
          .isGreaterThan(browser.number("document.querySelector('#pending-plot').clientWidth") / 2);
      browser.screenshot("page-restarted");
    }
  }

  @Test
  void withLiveOffAnOpenedSlotAgreesWithTheRest() {
    try (var app = ObservedApp.start("servlet")) {
      open(app);
      browser.click("#live");
      browser.awaitText("#app-notice", "Live is off.");
      for (int i = 0; i < 15; i++) {
        scheduler(app).schedule(() -> {}, scheduler(app).getClock().instant().plusSeconds(50));
      }
      browser.click("#far2-3");
      browser.awaitText("#slot-title", "far2 3: 15 pending");
      assertThat(browser.text("#slot-window")).startsWith("From Jan 1, 2027, 10:00:49.152");
      assertThat(browser.findAll("#timers tr")).hasSize(15);
      assertThat(browser.text("#fullest button")).isEqualTo("far2 3: 15");
      assertThat(browser.text("#totals")).contains("pending\n21");
    }
  }

  @Test
  void onAPhoneTheFullestSlotsAreButtonsAndOpenInView() {
    try (var app = ObservedApp.start("servlet", ControlEndpointTest.OPEN)) {
      browser.resize(390, 700);
      open(app);
      assertThat(browser.findAll("#fullest button"))
          .allMatch(button -> button.getSize().getHeight() >= 44)
          .extracting(WebElement::getText)
          .containsExactly("far2 1: 4", "near 8: 1", "overflow: 1");
      browser.click("#fullest button");
      browser.awaitText("#slot-title", "far2 1");
      assertThat(browser.isInView("#slot")).isTrue();
      assertThat(browser.number("document.documentElement.scrollWidth")).isLessThanOrEqualTo(390);
    }
  }

  @Test
  void refreshingKeepsSelectionAndFocusAndAnnouncesNothing() {
    try (var app = ObservedApp.start("servlet", ControlEndpointTest.OPEN)) {
      open(app);
      browser.click("#far2-1");
      browser.awaitText("#timers-box thead", "Timer", "Due");
      browser.script(
          """
          window.announcements = 0;
          document.querySelectorAll('[role=status], [role=alert], [aria-live]').forEach(region =>
              new MutationObserver(() => announcements++)
                  .observe(region, {childList: true, characterData: true, subtree: true}))""");
      for (String text : List.of("#timers td", "#jobs .package", "#totals dt")) {
        browser.script(
            "getSelection().selectAllChildren(document.querySelector(arguments[0]))", text);
        Object selected = browser.script("return getSelection().toString()");
        awaitRefreshes(1);
        assertThat(browser.script("return getSelection().toString()"))
            .isEqualTo(selected)
            .isNotEqualTo("");
      }

      // After a click, the focus does not hold the rows in their order.
      browser.script("document.querySelector('#jobs tr:last-child button').focus()");
      failingJob(app, SWEEP);
      browser.awaitText("#jobs tr:first-child", "sweep", "Failing");
      assertThat(browser.focused().getAccessibleName()).isEqualTo("Pause: " + SWEEP);
      assertThat(browser.number("announcements")).isZero();
    }
  }

  @Test
  void findsOneJobAmongManyAndSaysWhyAnActionFailed() {
    try (var app = ObservedApp.start("servlet", ControlEndpointTest.OPEN)) {
      for (int i = 0; i < 500; i++) {
        scheduler(app).job("tenant #" + i, () -> {}, new CronTrigger("@daily"));
      }
      open(app);
      assertThat(browser.text("#job-counts")).isEqualTo("502 in all · 100 listed");
      browser.click("#live");
      browser.press(Keys.TAB, "#499");
      browser.awaitText("#job-counts", "1 found");
      scheduler(app).findJob("tenant #499").orElseThrow().cancel();
      browser.press(Keys.TAB, Keys.ENTER);
      browser.awaitText("#outcome", "Could not pause tenant #499. Unknown job 'tenant #499'.");
    }
  }

  @Test
  void listsDurableTimersRetriesThemAndSaysWhenTheyCannotBeRead() throws IOException {
    try (var app = RemindersApp.start()) {
      browser.resize(1280, 500);
      open(app);
      browser.awaitText(
          "#durable-names",
          "reminder Failing\nIllegalStateException\n0 0 0 2",
          "invoice Overdue\n1 overdue\n1 0 0 0");

      assertThat(browser.text("#attention"))
          .isEqualTo("Needs attention: failing timers of reminder, overdue timers of invoice.");

      RemindersApp.renameTable(app, "timewheel_timers", "gone");
      browser.awaitText("#durable-notice", "cannot be read", "The counts are");
      assertThat(browser.find("#durable").getCssValue("opacity")).isEqualTo("0.5");
      assertThat(browser.text("#durable-names")).contains("reminder");
      assertThat(browser.text("#attention")).contains("durable timers that cannot be read");
      browser.screenshot("page-unreadable");
      browser.script("scrollTo(0, 10000)");
      assertThat(browser.isInView("#durable-notice")).isTrue();

      RemindersApp.renameTable(app, "gone", "timewheel_timers");
      browser.eventually(() -> assertThat(browser.text("#notices")).isEmpty());
      app.getBean(RemindersApp.class).mailIsUp = true;
      browser.click("[aria-label='Retry parked: reminder']");
      browser.awaitText("#durable-names", "reminder On time\n0 0 0 0");
    }
  }

  @Test
  void theTopLineCoversEverySchedulerWhateverIsSearchedFor() {
    try (var app = ObservedApp.start("servlet")) {
      for (int i = 0; i < 10; i++) {
        scheduler(app).job("tenant-" + i, () -> {}, context -> Instant.MAX);
      }
      open(app);
      assertThat(browser.text("#attention")).isEqualTo("Nothing needs attention.");
      sweep(app).pause();
      browser.awaitText("#attention", "Nothing needs attention. 1 job is paused.");

      browser.find("#scheduler").sendKeys("second");
      browser.find("#job-search").sendKeys("nobody");
      browser.awaitText("#job-counts", "No name contains that.");
      failingJob(app, "tenant-1");
      failingJob(app, "tenant-2");
      browser.awaitText("#attention", "Needs attention: 2 failing jobs in taskScheduler.");

      scheduler(app).execute(() -> {});
      app.getBean(ManualTime.class).stall(Duration.ofSeconds(6));
      browser.awaitText("#attention", "tasks in taskScheduler that wait for a worker");
    }
    browser.awaitText("#attention", "It is unknown whether anything needs attention.");
  }

  @Test
  void aSlotsTimesAreInTheZoneThatThePageStates() {
    try (var app = ObservedApp.start("servlet")) {
      browser.setTimeZone("Asia/Tokyo");
      open(app);
      browser.awaitText("#as-of", "7:00:00", "Times are in Asia/Tokyo.");
      browser.click("#far2-1");
      browser.awaitText("#slot-window", "From Jan 1, 2027, 7:00:16.384", "7:00:32.768");
      browser.awaitText("#timers", "sweep Jan 1, 2027, 7:00:29.000");
      browser.click("#fullest button:last-child");
      browser.awaitText("#slot-title", "overflow");
      assertThat(browser.text("#timers")).doesNotContain("Z");
    }
  }

  @Test
  void longNamesBreakBetweenWords() throws IOException {
    try (var app = ObservedApp.start("servlet", ControlEndpointTest.OPEN)) {
      failingJob(
          app,
          "com.example.fulfilment.reconciliation.InternationalWarehouseReconciliationService"
              + ".reconcileOutstandingConsignments");
      scheduler(app)
          .job(
              "nightly_subscription_renewal_reminders_for_international_customers",
              () -> {},
              new CronTrigger("@daily"));
      open(app);
      browser.click("#far2-1");
      browser.awaitText("#timers", "sweep");
      for (int width : List.of(1280, 1201, 1000, 390, 320)) {
        browser.resize(width, 900);
        assertThat(browser.wordsSplitOverLines("#jobs, #timers")).as("at %d px", width).isEmpty();
        assertThat(browser.number("document.documentElement.scrollWidth"))
            .isLessThanOrEqualTo(width);
        browser.script("scrollTo(0, 0)");
        browser.screenshot("page-names-" + width);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"servlet", "reactive"})
  void worksWithASlashAtTheEnd(String stack) {
    try (var app =
        ObservedApp.start(
            stack,
            ControlEndpointTest.OPEN,
            "server.servlet.context-path=/shop",
            "spring.webflux.base-path=/shop",
            "management.endpoints.web.base-path=/")) {
      browser.open(Apps.uri(app, "/shop/timewheel/ui/"));
      browser.awaitText("#jobs", "sweep");
      assertThat(browser.find("body").getCssValue("max-width")).isEqualTo("1240px");
      browser.click("#far2-1");
      browser.awaitText("#timers", "sweep");
      browser.click(button("Pause", SWEEP));
      browser.awaitText("#jobs", "Paused");
    }
  }

  private static void photograph() throws IOException {
    for (String scheme : List.of("light", "dark")) {
      browser.prefer(scheme);
      for (int width : List.of(1280, 1000, 390)) {
        browser.resize(width, 900);
        browser.resize(width, (int) browser.number("document.documentElement.scrollHeight"));
        browser.screenshot("page-" + scheme + "-" + width);
      }
    }
  }

  private static List<Double> startsOfLines(String series) {
    return pointsOf(series).stream()
        .filter(point -> point.startsWith("M"))
        .map(point -> Double.valueOf(point.substring(1, point.indexOf(','))))
        .toList();
  }

  private static String chosenAfter(CharSequence... keys) {
    Stream.of(keys).forEach(browser::press);
    return browser.find("#wheel").getDomAttribute("aria-activedescendant");
  }
}
