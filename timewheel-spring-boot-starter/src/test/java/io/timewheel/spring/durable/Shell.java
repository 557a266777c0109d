package io.timewheel.spring.durable;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;

/** Reaches the servers that the scripts in {@code .ci} start. */
final class Shell {
  private Shell() {}

  /** Skips the test if the variable is not set. */
  static String variable(String name) {
    String value = System.getenv(name);
    assumeTrue(value != null, name + " is not set");
    return value;
  }

  static void run(String command) throws IOException, InterruptedException {
    Process process = new ProcessBuilder("sh", "-c", command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as("%s printed: %s", command, output).isZero();
  }
}
