package io.timewheel.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.ManualTime;
import io.timewheel.spring.Apps;
import io.timewheel.spring.JobStatus;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;

/** The buttons under Spring Security, with CSRF protection on. */
class LoginInChromium extends PageFixture {
  private static final String PASSWORD = "spring.security.user.password=pw";

  /** A login form, a policy that allows no inline script or style, and CSRF in either style. */
  static class Secured {
    @Bean
    SecurityFilterChain security(HttpSecurity http, Environment environment) {
      if (environment.getRequiredProperty("spa", Boolean.class)) {
        http.csrf(csrf -> csrf.spa());
      }
      return http.authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
          .formLogin(Customizer.withDefaults())
          .headers(
              headers ->
                  headers.contentSecurityPolicy(
                      policy -> policy.policyDirectives("default-src 'self'")))
          .build();
    }
  }

  @Import({ObservedApp.class, Secured.class})
  static class SecuredApp {}

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void behindALoginFormThatExpires(boolean spa) {
    try (var app =
        Apps.startWith(
            "security",
            SecuredApp.class,
            SERVLET,
            EXPOSED,
            ControlEndpointTest.OPEN,
            PASSWORD,
            "spa=" + spa)) {
      logIn(app);
      checkButtons(app);
      checkExpiry(app);
    }
  }

  /** Boot's defaults offer a form and HTTP Basic together. */
  @ParameterizedTest
  @ValueSource(strings = {"servlet", "reactive"})
  void behindBootsDefaultLoginThatExpires(String stack) {
    try (var app = ObservedApp.startWith("security", stack, ControlEndpointTest.OPEN, PASSWORD)) {
      logIn(app);
      checkButtons(app);
      checkExpiry(app);
    }
  }

  static class BasicOnly {
    @Bean
    SecurityFilterChain security(HttpSecurity http) {
      return http.authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
          .httpBasic(Customizer.withDefaults())
          .build();
    }
  }

  @Import({ObservedApp.class, BasicOnly.class})
  static class BasicApp {}

  @Test
  void behindHttpBasic() {
    try (var app =
        Apps.startWith(
            "security", BasicApp.class, SERVLET, EXPOSED, ControlEndpointTest.OPEN, PASSWORD)) {
      browser.open(Apps.uri(app, PAGE).toString().replace("//", "//user:pw@"));
      browser.awaitText("#jobs", "sweep");
      checkButtons(app);
    }
  }

  private static void logIn(ApplicationContext app) {
    browser.open(Apps.uri(app, PAGE));
    browser.click("#username");
    browser.press("user", Keys.TAB, "pw", Keys.ENTER);
    browser.awaitText("#jobs", "sweep");
  }

  private static void checkButtons(ApplicationContext app) {
    browser.click(button("Pause", SWEEP));
    browser.awaitText("#jobs tr:last-child", "Paused", "Resume");
    browser.press(Keys.TAB, Keys.SPACE);
    browser.awaitText("#outcome", "Asked for a run");
    app.getBean(ManualTime.class).advance(Duration.ZERO);
    browser.pressWith(Keys.SHIFT, Keys.TAB);
    browser.press(Keys.ENTER);
    browser.awaitText("#jobs tr:last-child", "Scheduled", "Succeeded");
    assertThat(sweep(app).status())
        .extracting(JobStatus::paused, JobStatus::runs)
        .containsExactly(false, 1L);
  }

  /** A new login leads back to the page, and not to what the page was reading. */
  private static void checkExpiry(ApplicationContext app) {
    browser.forgetCookies();
    browser.awaitText("#app-reason", "You are not logged in.");
    browser.click(button("Pause", SWEEP));
    browser.awaitText("#outcome", "Could not pause", "You are not logged in.");
    assertThat(sweep(app).status().paused()).isFalse();

    logIn(app);
    browser.click(button("Pause", SWEEP));
    browser.awaitText("#outcome", "Paused");
    assertThat(sweep(app).status().paused()).isTrue();
  }
}
