package io.timewheel.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

/** What only a JVM of its own can show. */
class ProcessTest {
  @TempDir Path directory;

  @Test
  void anApplicationWithNothingScheduledExits() throws Exception {
    try (var app = ChildJvm.start(directory, List.of(), Idle.class)) {
      assertThat(app.finish()).contains("Started");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anApplicationWithATimerStaysAlive(boolean virtual) throws Exception {
    try (var app =
        ChildJvm.start(
            directory, List.of(), Busy.class, "spring.threads.virtual.enabled=" + virtual)) {
      app.awaitOutput("ran after main ended");
      assertThat(app.process().isAlive()).isTrue();
    }
  }

  @EnableScheduling
  static class Idle {
    public static void main(String[] args) {
      Apps.start(Idle.class);
    }
  }

  @EnableScheduling
  static class Busy {
    private static Thread main;

    public static void main(String[] args) {
      main = Thread.currentThread();
      Apps.start(Busy.class, args);
    }

    @Scheduled(initialDelay = 1000, fixedRate = 100)
    void beat() {
      if (!main.isAlive()) {
        System.out.println("ran after main ended");
      }
    }
  }
}
