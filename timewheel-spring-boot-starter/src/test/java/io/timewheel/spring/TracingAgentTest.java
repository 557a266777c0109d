package io.timewheel.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.opentelemetry.api.GlobalOpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.context.Scope;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/**
 * An application under the OpenTelemetry Java agent, with no setting but that nothing is exported.
 */
class TracingAgentTest {
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"timewheel.enabled=false", "timewheel.enabled=true"})
  void runsHaveTheirSpansAndTasksTheirCallersTrace(String setting) throws Exception {
    List<String> options =
        List.of(
            "-javaagent:" + Path.of("target/agent/opentelemetry-javaagent.jar").toAbsolutePath(),
            "-Dotel.traces.exporter=none",
            "-Dotel.metrics.exporter=none",
            "-Dotel.logs.exporter=none");
    try (var app = ChildJvm.start(directory, options, Traced.class, setting)) {
      assertThat(app.finish().lines())
          .contains(
              "rate has a span for each run: true",
              "delay has a span for each run: true",
              "cron has a span for each run: true",
              "the error handler has the failed run's trace: true",
              "schedule has the caller's trace: true",
              "submit has the caller's trace: true",
              "a callable has the caller's trace: true",
              "execute has the caller's trace: true",
              "a later task has no trace: true");
    }
  }

  @EnableScheduling
  static class Traced {
    private static final Map<String, BlockingQueue<String>> traces = new ConcurrentHashMap<>();

    @SuppressWarnings("try")
    public static void main(String[] args) throws Exception {
      try (var app = Apps.start(Traced.class, args)) {
        for (String job : List.of("rate", "delay", "cron")) {
          String first = next(job);
          say(job + " has a span for each run", !first.equals("none") && !first.equals(next(job)));
        }
        String failed = next("failing");
        say(
            "the error handler has the failed run's trace",
            !failed.equals("none") && failed.equals(next("handler")));

        var scheduler = app.getBean(ThreadPoolTaskScheduler.class);
        Span request = GlobalOpenTelemetry.getTracer("test").spanBuilder("request").startSpan();
        try (Scope scope = request.makeCurrent()) {
          scheduler.schedule(() -> note("schedule"), Instant.now().plusMillis(5));
          scheduler.submit(
              () -> {
                note("submit");
              });
          scheduler.submit(() -> note("a callable"));
          scheduler.execute(() -> note("execute"));
        }
        for (String call : List.of("schedule", "submit", "a callable", "execute")) {
          say(
              call + " has the caller's trace",
              next(call).equals(request.getSpanContext().getTraceId()));
        }
        scheduler.execute(() -> note("later"));
        say("a later task has no trace", next("later").equals("none"));
      }
    }

    @Bean
    static org.springframework.boot.task.ThreadPoolTaskSchedulerCustomizer handler() {
      return scheduler -> scheduler.setErrorHandler(failure -> note("handler"));
    }

    @Scheduled(fixedRate = 50)
    void rate() {
      note("rate");
    }

    @Scheduled(fixedDelay = 50)
    void delay() {
      note("delay");
    }

    @Scheduled(cron = "* * * * * *")
    void cron() {
      note("cron");
    }

    @Scheduled(fixedDelay = 50)
    void failing() {
      note("failing");
      throw new IllegalStateException();
    }

    private static boolean note(String what) {
      var span = Span.current().getSpanContext();
      return queue(what).add(span.isValid() ? span.getTraceId() : "none");
    }

    private static String next(String what) throws InterruptedException {
      return queue(what).take();
    }

    private static BlockingQueue<String> queue(String what) {
      return traces.computeIfAbsent(what, unused -> new LinkedBlockingQueue<>());
    }

    private static void say(String claim, boolean holds) {
      System.out.println(claim + ": " + holds);
    }
  }
}
