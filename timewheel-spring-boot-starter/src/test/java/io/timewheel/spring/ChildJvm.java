package io.timewheel.spring;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A program from the test class path, running in a JVM of its own. */
public record ChildJvm(Process process, Path log) implements AutoCloseable {
  public static ChildJvm start(
      Path directory, List<String> jvmOptions, Class<?> main, String... arguments)
      throws IOException {
    Path log = Files.createTempFile(directory, main.getSimpleName(), ".log");
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path")));
    command.addAll(jvmOptions);
    command.add(main.getName());
    command.addAll(List.of(arguments));
    return new ChildJvm(
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start(),
        log);
  }

  public String output() throws IOException {
    return Files.readString(log);
  }

  public void awaitOutput(String text) {
    await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> assertThat(output()).contains(text));
  }

  /** Waits for a normal exit, and returns what the program printed. */
  public String finish() throws Exception {
    assertThat(process.waitFor(1, MINUTES)).as("exited; printed %s", output()).isTrue();
    assertThat(process.exitValue()).as("status; printed %s", output()).isZero();
    return output();
  }

  /** Sends SIGKILL. */
  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() {
    kill();
  }
}
