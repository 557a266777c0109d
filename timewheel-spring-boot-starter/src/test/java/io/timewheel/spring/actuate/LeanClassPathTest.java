package io.timewheel.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import io.timewheel.spring.Apps;
import io.timewheel.spring.ChildJvm;
import io.timewheel.spring.Job;
import io.timewheel.spring.TimeWheelScheduler;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

/** Jobs and control in applications that lack the libraries which the starter can make use of. */
class LeanClassPathTest {
  private static final String NOT_IN_MVC = "react|webflux|netty|security|integration|websocket";

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({
    "servlet, " + NOT_IN_MVC + ", GET 200",
    "reactive, security|integration|websocket|tomcat|servlet|webmvc, GET 200",
    "none, " + NOT_IN_MVC + "|web|tomcat|servlet|http, no server"
  })
  void startsAndSteers(String stack, String missingJars, String web) throws Exception {
    Pattern missing = Pattern.compile("(" + missingJars + ").*\\.jar");
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> !missing.matcher(new File(entry).getName()).find())
            .collect(Collectors.joining(File.pathSeparator));
    try (var app =
        ChildJvm.start(
            directory,
            List.of("-cp", classPath),
            Lean.class,
            ControlEndpointTest.OPEN,
            "spring.main.web-application-type=" + stack,
            "spring.jmx.enabled=true",
            "management.endpoints.jmx.exposure.include=*",
            "management.endpoints.web.exposure.include=*")) {
      assertThat(app.finish().lines()).contains("paused true", web);
    }
  }

  @EnableScheduling
  static class Lean {
    public static void main(String[] args) throws Exception {
      try (var app = Apps.start(Lean.class, args)) {
        Job job = app.getBean(TimeWheelScheduler.class).getJobs().get(0);
        app.getBean(TimeWheelControlEndpoint.class).control("pause", job.name(), null, null);
        System.out.println("paused " + job.status().paused());
        System.out.println(
            app.getEnvironment().containsProperty("local.server.port")
                ? "GET " + Apps.get(app, "/actuator/timewheelcontrol").statusCode()
                : "no server");
      }
    }

    @Scheduled(cron = "@daily")
    void run() {}
  }
}
