package io.timewheel.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.timewheel.ManualTime;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;

/** The page in a real browser. Screenshots go to {@code target}. */
class PageInChromium {
  private ChromeDriver browser;

  @BeforeEach
  void open() {
    ChromeOptions options = new ChromeOptions().setBinary(onPath("chromium"));
    options.addArguments(
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--window-size=1280,1000");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    browser =
        new ChromeDriver(
            new ChromeDriverService.Builder().usingDriverExecutable(onPath("chromedriver")).build(),
            options);
  }

  @AfterEach
  void close() {
    browser.quit();
  }

  @ParameterizedTest
  @CsvSource({"servlet, light, 'rgba(255, 255, 255, 1)'", "reactive, dark, 'rgba(18, 23, 30, 1)'"})
  void drawsTheWheelAndFollowsIt(String stack, String scheme, String background)
      throws IOException {
    browser.executeCdpCommand(
        "Emulation.setEmulatedMedia",
        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
    try (var app =
        ObservedApp.start(
            stack,
            "management.server.port=0",
            "management.server.address=127.0.0.1",
            "management.endpoints.web.base-path=/ops")) {
      String endpoint =
          "http://127.0.0.1:"
              + app.getEnvironment().getProperty("local.management.port")
              + "/ops/timewheel";
      browser.get(endpoint + "/ui");
      awaitText("totals", "pending\n6");
      assertThat(browser.findElements(By.className("slot"))).hasSize(256 + 4 * 64);
      assertThat(browser.findElements(By.className("cursor"))).hasSize(5);
      assertThat(browser.findElements(By.className("bar"))).hasSize(2);
      assertThat(browser.findElement(By.tagName("body")).getCssValue("background-color"))
          .isEqualTo(background);

      new Actions(browser).click(browser.findElement(By.id("far2-1"))).perform();
      awaitText("slot-window", "From 2027-01-01T10:00:16.384Z until 2027-01-01T10:00:32.768Z");
      awaitText("timers", "ObservedApp.sweep 2027-01-01T10:00:29Z");
      awaitText("timers", ObservedApp.GROUP);
      assertThat(browser.findElements(By.tagName("img"))).isEmpty();
      assertThat(browser.getTitle()).isEqualTo("Timewheel");
      Files.write(
          Path.of("target", "page-" + scheme + ".png"), browser.getScreenshotAs(OutputType.BYTES));

      browser.executeScript("document.getElementById('near-8').focus()");
      new Actions(browser).sendKeys(Keys.ENTER).perform();
      awaitText("timers", "Charge");
      awaitText("slot-title", "near slot 8: 1 pending");
      app.getBean(ManualTime.class).advance(Duration.ofMillis(128));
      awaitText("totals", "fired\n1");
      awaitText("slot-title", "near slot 8: 0 pending");
      assertThat(browser.findElement(By.className("cursor")).getDomAttribute("transform"))
          .startsWith("rotate(180.");
      assertThat(
              browser.executeScript(
                  "return document.querySelector('#pending-plot polyline').points.length > 1"))
          .isEqualTo(true);
      assertThat(
              (List<?>)
                  browser.executeScript(
                      "return performance.getEntriesByType('resource').map(r => r.name)"))
          .isNotEmpty()
          .allMatch(url -> url.toString().startsWith(endpoint));
    }
    awaitText("status", "Not up to date");
  }

  private void awaitText(String id, String text) {
    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(() -> assertThat(browser.findElement(By.id(id)).getText()).contains(text));
  }

  private static File onPath(String program) {
    return Stream.of(System.getenv("PATH").split(File.pathSeparator))
        .map(directory -> new File(directory, program))
        .filter(File::canExecute)
        .findFirst()
        .orElseThrow(() -> new IllegalStateException(program + " is not on the PATH"));
  }
}
