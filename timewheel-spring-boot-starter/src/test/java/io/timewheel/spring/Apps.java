package io.timewheel.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import io.timewheel.WheelSnapshot;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Starts real applications, with only the named extras of the test class path switched on. */
public final class Apps {
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  /** The last one clashes with Tomcat's when both servers are on the class path. */
  private static final List<String> EXTRAS =
      List.of("security", "integration", "datasource", "jpa", "nettyreactivemanagement");

  private Apps() {}

  public static ConfigurableApplicationContext start(Class<?> app, String... settings) {
    return startWith("nothing", app, settings);
  }

  public static ConfigurableApplicationContext startWith(
      String extra, Class<?> app, String... settings) {
    return new SpringApplicationBuilder(app, AutoConfigured.class)
        .properties("spring.autoconfigure.exclude=" + excludedBut(extra))
        .run(Stream.of(settings).map(setting -> "--" + setting).toArray(String[]::new));
  }

  public static HttpResponse<String> get(ApplicationContext app, String path, String... headers)
      throws Exception {
    var request = HttpRequest.newBuilder(uri(app, path));
    if (headers.length > 0) {
      request.headers(headers);
    }
    return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
  }

  /** On the management port, if there is one. */
  public static URI uri(ApplicationContext app, String path) {
    Environment environment = app.getEnvironment();
    String port =
        environment.getProperty(
            "local.management.port", environment.getProperty("local.server.port"));
    return URI.create("http://127.0.0.1:" + port + path);
  }

  public static DocumentContext json(ApplicationContext app, String path) throws Exception {
    HttpResponse<String> response = get(app, path);
    assertThat(response.statusCode()).isEqualTo(200);
    return JsonPath.parse(response.body());
  }

  public static WheelSnapshot wheel(ApplicationContext app) {
    return app.getBean("taskScheduler", TimeWheelScheduler.class).getScheduledExecutor().snapshot();
  }

  /** Finds the classes by keyword, because their packages differ between Boot 3.5 and 4. */
  private static String excludedBut(String extra) {
    return org.springframework.boot.context.annotation.ImportCandidates.load(
            AutoConfiguration.class, null)
        .getCandidates()
        .stream()
        .filter(name -> name.startsWith("org.springframework"))
        .filter(
            name ->
                EXTRAS.stream()
                    .anyMatch(e -> !e.equals(extra) && name.toLowerCase(Locale.ROOT).contains(e)))
        .collect(Collectors.joining(","));
  }

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  static class AutoConfigured {}
}
