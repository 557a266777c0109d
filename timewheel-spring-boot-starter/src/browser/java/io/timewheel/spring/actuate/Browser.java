package io.timewheel.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.Rectangle;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;

/** A headless Chromium. Elements are given as CSS selectors. */
final class Browser implements AutoCloseable {
  private final ChromeDriver driver;

  Browser() {
    ChromeOptions options = new ChromeOptions().setBinary(onPath("chromium"));
    options.addArguments(
        "--headless",
        "--lang=en-US",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-smooth-scrolling",
        "--disable-sync");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    driver =
        new ChromeDriver(
            new ChromeDriverService.Builder().usingDriverExecutable(onPath("chromedriver")).build(),
            options);
  }

  void resize(int width, int height) {
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
  }

  /** "light" or "dark". */
  void prefer(String scheme) {
    driver.executeCdpCommand(
        "Emulation.setEmulatedMedia",
        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
  }

  void setTimeZone(String zone) {
    driver.executeCdpCommand("Emulation.setTimezoneOverride", Map.of("timezoneId", zone));
  }

  void open(Object url) {
    driver.get(url.toString());
  }

  void forgetCookies() {
    driver.manage().deleteAllCookies();
  }

  WebElement find(String element) {
    return driver.findElement(By.cssSelector(element));
  }

  List<WebElement> findAll(String elements) {
    return driver.findElements(By.cssSelector(elements));
  }

  /** The text that can be seen. */
  String text(String element) {
    return find(element).getText();
  }

  /** Clicks with the mouse, and then moves it out of the way. */
  void click(String element) {
    script("document.querySelector(arguments[0]).scrollIntoView({block: 'nearest'})", element);
    new Actions(driver, Duration.ZERO).click(find(element)).moveToLocation(0, 0).perform();
  }

  /** One click of a series: the second of a double click has the number 2. */
  void click(String element, int number) {
    Rectangle box = find(element).getRect();
    for (String type : List.of("mousePressed", "mouseReleased")) {
      driver.executeCdpCommand(
          "Input.dispatchMouseEvent",
          Map.of(
              "type",
              type,
              "button",
              "left",
              "clickCount",
              number,
              "x",
              box.x + 9,
              "y",
              topOf(element) + 9));
    }
  }

  void pointAt(String element) {
    new Actions(driver, Duration.ZERO).moveToElement(find(element)).perform();
  }

  void pointAway() {
    new Actions(driver, Duration.ZERO).moveToLocation(0, 0).perform();
  }

  /** What the keyboard sends while Enter is held down. */
  void repeatEnter() {
    driver.executeCdpCommand(
        "Input.dispatchKeyEvent",
        Map.of("type", "keyDown", "key", "Enter", "text", "\r", "autoRepeat", true));
  }

  void press(CharSequence... keys) {
    new Actions(driver).sendKeys(keys).perform();
  }

  void pressWith(CharSequence modifier, CharSequence key) {
    new Actions(driver).keyDown(modifier).sendKeys(key).keyUp(modifier).perform();
  }

  WebElement focused() {
    return driver.switchTo().activeElement();
  }

  Object script(String code, Object... arguments) {
    return driver.executeScript(code, arguments);
  }

  double number(String expression) {
    return ((Number) script("return " + expression)).doubleValue();
  }

  /** The distance from the top of the window. */
  double topOf(String element) {
    return ((Number) script("return arguments[0].getBoundingClientRect().top", find(element)))
        .doubleValue();
  }

  /** A capital letter starts a new word, as in a Java name. */
  List<?> wordsSplitOverLines(String elements) {
    return (List<?>)
        script(
            """
            const split = [];
            for (const element of document.querySelectorAll(arguments[0])) {
              const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
              while (texts.nextNode()) {
                for (const word of texts.currentNode.data.matchAll(/[A-Z]?[a-z]+/g)) {
                  const range = new Range();
                  range.setStart(texts.currentNode, word.index);
                  range.setEnd(texts.currentNode, word.index + word[0].length);
                  if (range.getClientRects().length > 1) split.push(word[0]);
                }
              }
            }
            return split""",
            elements);
  }

  boolean isInView(String element) {
    return (Boolean)
        script(
            """
            const box = document.querySelector(arguments[0]).getBoundingClientRect();
            return box.height > 0 && box.top >= -1 && box.bottom <= innerHeight + 1""",
            element);
  }

  void awaitText(String element, String... parts) {
    eventually(() -> assertThat(text(element)).contains(parts));
  }

  void eventually(ThrowingRunnable check) {
    await()
        .atMost(Duration.ofSeconds(30))
        .ignoreExceptionsInstanceOf(WebDriverException.class)
        .untilAsserted(check);
  }

  /** Saves what is in view, in {@code target}. */
  void screenshot(String name) throws IOException {
    Files.write(Path.of("target", name + ".png"), driver.getScreenshotAs(OutputType.BYTES));
  }

  @Override
  public void close() {
    driver.quit();
  }

  private static File onPath(String program) {
    return Stream.of(System.getenv("PATH").split(File.pathSeparator))
        .map(directory -> new File(directory, program))
        .filter(File::canExecute)
        .findFirst()
        .orElseThrow(() -> new IllegalStateException(program + " is not on the PATH"));
  }
}
