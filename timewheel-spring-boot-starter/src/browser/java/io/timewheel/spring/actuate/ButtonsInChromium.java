package io.timewheel.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import io.timewheel.ManualTime;
import io.timewheel.spring.Apps;
import io.timewheel.spring.JobStatus;
import io.timewheel.spring.durable.DurableTimers;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.web.util.ContentCachingResponseWrapper;

/** A button acts once, on the row that the user aimed at, and the page says what came of it. */
class ButtonsInChromium extends PageFixture {
  private static final String RUN = button("Run now", SWEEP);
  private static final String PAUSE = button("Pause", SWEEP);
  private static final String RETRY = button("Retry parked", "reminder");

  /** Stands for a proxy. It counts the actions, and can hold back or replace their replies. */
  static class Proxy implements Filter {
    final AtomicInteger actions = new AtomicInteger();
    volatile CompletableFuture<Void> release = CompletableFuture.completedFuture(null);
    volatile String failingMethod = "none";

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
        throws IOException, ServletException {
      String method = ((HttpServletRequest) request).getMethod();
      var reply = new ContentCachingResponseWrapper((HttpServletResponse) response);
      chain.doFilter(request, reply);
      if (method.equals("POST")) {
        actions.incrementAndGet();
        release.orTimeout(30, TimeUnit.SECONDS).join();
      }
      if (method.equals(failingMethod)) {
        reply.reset();
        reply.setStatus(504);
      }
      reply.copyBodyToResponse();
    }
  }

  @Import({ObservedApp.class, Proxy.class})
  static class ProxiedApp {}

  @Test
  void aButtonIsBusyUntilItsReply() {
    try (var app = openProxied()) {
      Proxy proxy = app.getBean(Proxy.class);
      proxy.release = new CompletableFuture<>();
      browser.click(RUN);
      await().until(() -> proxy.actions.get() == 1);
      browser.press(Keys.ENTER, Keys.SPACE);
      awaitRefreshes(1);
      assertThat(browser.focused().getAccessibleName()).isEqualTo("Run now: " + SWEEP);
      assertThat(browser.find(RUN).getDomAttribute("aria-disabled")).isEqualTo("true");

      proxy.release.complete(null);
      browser.awaitText("#outcome", "Asked for a run");
      awaitIdleButtons();
      assertThat(proxy.actions).hasValue(1);
      browser.press(Keys.ENTER);
      await().until(() -> proxy.actions.get() == 2);
    }
  }

  @Test
  void aDoubleClickOrAHeldKeyActsOnceHoweverQuickTheReply() {
    try (var app = openProxied()) {
      browser.click(PAUSE, 1);
      browser.awaitText(
          "#outcome",
          "Paused "
              + SWEEP
              + " on this instance only, until it is resumed or the instance restarts.");
      browser.awaitText("#jobs tr:last-child", "Paused", "on this instance, until it restarts");
      awaitIdleButtons();
      browser.click(button("Resume", SWEEP), 2);
      browser.repeatEnter();
      awaitRefreshes(2);
      assertThat(app.getBean(Proxy.class).actions).hasValue(1);
      assertThat(sweep(app).status().paused()).isTrue();
    }
  }

  @Test
  void theOutcomeIsUnknownOnlyIfTheActionWasSentAndNotAnswered() throws IOException {
    try (var app = openProxied()) {
      Proxy proxy = app.getBean(Proxy.class);
      browser.click("#live");
      browser.script(
          """
          AbortSignal.timeout = () => {
            const controller = new AbortController();
            window.timeOut = () => controller.abort(new DOMException("", "TimeoutError"));
            return controller.signal;
          }""");
      proxy.release = new CompletableFuture<>();
      browser.click(RUN);
      await().until(() -> proxy.actions.get() == 1);
      browser.script("timeOut()");
      browser.awaitText("#outcome", "to run " + SWEEP + " is unknown", "does not answer");
      assertThat(sweep(app).status().state()).isEqualTo(JobStatus.State.WAITING);
      proxy.release.complete(null);
      browser.screenshot("page-unknown");
      browser.click("#close-outcome");
      assertThat(browser.text("#outcome")).isEmpty();
      assertThat(browser.focused()).isEqualTo(browser.find(RUN));

      proxy.failingMethod = "POST";
      browser.click(PAUSE);
      browser.awaitText("#outcome", "to pause " + SWEEP + " is unknown", "HTTP 504");
      awaitIdleButtons();

      proxy.failingMethod = "GET";
      browser.click(button("Resume", SWEEP));
      browser.awaitText("#outcome", "Could not resume", "HTTP 504");
      assertThat(sweep(app).status().paused()).isTrue();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1280, 390})
  void theButtonUnderThePointerStaysThere(int width) {
    try (var app = ObservedApp.start("servlet", ControlEndpointTest.OPEN)) {
      failingJob(app, "first");
      browser.resize(width, 900);
      open(app);
      browser.pointAt(RUN);
      double top = browser.topOf(RUN);

      scheduler(app).job("first", () -> {}, context -> Instant.MAX).runNow();
      app.getBean(ManualTime.class).advance(Duration.ZERO);
      browser.awaitText("#jobs tr:first-child", "first", "Succeeded");
      assertThat(browser.topOf(RUN)).isCloseTo(top, within(1.0));

      scheduler(app).findJob("first").orElseThrow().cancel();
      failingJob(app, "last");
      browser.awaitText("#jobs tr:last-child", "last", "Failing");
      assertThat(browser.text("#jobs tr:first-child")).contains("first", "No longer listed");
      assertThat(browser.topOf(RUN)).isCloseTo(top, within(1.0));

      browser.script("document.querySelector('#live').click()");
      browser.awaitText("#app-notice", "Live is off.");
      assertThat(browser.topOf(RUN)).isCloseTo(top, within(1.0));

      browser.click("#live");
      browser.awaitText("#jobs tr:first-child", "last");
      assertThat(browser.text("#jobs")).doesNotContain("first");
    }
  }

  @Test
  void rowsKeepTheirOrderUnderTheKeyboardAndASearchStillNarrowsThem() {
    try (var app = ObservedApp.start("servlet", ControlEndpointTest.OPEN)) {
      for (int i = 0; i < 10; i++) {
        scheduler(app).job("tenant-" + i, () -> {}, context -> Instant.MAX);
      }
      open(app);
      List<String> before = names();
      browser.click("#job-search");
      browser.press(Keys.TAB, Keys.TAB, Keys.TAB);
      failingJob(app, "tenant-9");
      sweep(app).cancel();
      browser.awaitText("#jobs", "Failing", "No longer listed");
      assertThat(names()).isEqualTo(before);
      assertThat(browser.focused().getAccessibleName()).isEqualTo("Pause: " + SWEEP);

      browser.click("#job-search");
      browser.awaitText("#jobs tr:first-child", "tenant-9");
      browser.pointAt(button("Pause", "tenant-3"));
      browser.press("-7");
      browser.eventually(() -> assertThat(names()).containsExactly("tenant-7"));
    }
  }

  @Test
  void retrySaysHowManyWereParkedAndLeavesTheFocusInItsRow() {
    try (var app = RemindersApp.start()) {
      DurableTimers timers = app.getBean(DurableTimers.class);
      open(app);
      browser.awaitText("#durable-names", "Retry parked");
      browser.click("#live");
      browser.press(Keys.TAB, Keys.TAB, Keys.ENTER);
      browser.awaitText("#outcome", "Retrying 2 parked timers of reminder.");
      await().until(() -> timers.counts().parked() == 2);
      browser.click("#live");
      browser.awaitText("#durable-names", "Retry parked");
      awaitIdleButtons();

      browser.click("#live");
      app.getBean(RemindersApp.class).mailIsUp = true;
      timers.retryAll("reminder");
      browser.press(Keys.TAB, Keys.TAB, Keys.ENTER);
      browser.awaitText("#outcome", "No timer of reminder was parked, so nothing was retried.");
      browser.script("document.querySelector('#live').click()");
      browser.eventually(() -> assertThat(browser.find(RETRY).isDisplayed()).isFalse());
      assertThat(browser.focused().getTagName()).isEqualTo("tr");
      assertThat(browser.focused().getText()).startsWith("reminder");
    }
  }

  private static ConfigurableApplicationContext openProxied() {
    var app = Apps.start(ProxiedApp.class, SERVLET, EXPOSED, ControlEndpointTest.OPEN);
    open(app);
    return app;
  }

  private static void awaitIdleButtons() {
    browser.eventually(() -> assertThat(browser.findAll("[aria-disabled=true]")).isEmpty());
  }

  private static List<String> names() {
    return browser.findAll("#jobs .name").stream().map(WebElement::getText).toList();
  }
}
