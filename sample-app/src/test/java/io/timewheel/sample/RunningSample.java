package io.timewheel.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The sample's jar, running in a folder of its own. */
final class RunningSample implements AutoCloseable {
  private static final HttpClient HTTP = HttpClient.newHttpClient();
  private static final Pattern STARTED =
      Pattern.compile("(?s)Tomcat started on port (\\d+).*Started SampleApplication");

  private final Process process;
  private final Path log;
  private final String base;

  RunningSample(Path folder, String... jvmOptions) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
    command.addAll(List.of(jvmOptions));
    command.addAll(
        List.of(
            "-Xmx512m",
            "-XX:TieredStopAtLevel=1",
            "-jar",
            System.getProperty("sample.jar"),
            "--server.port=0"));
    log = Files.createTempFile(folder, "sample", ".log");
    process =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> !process.isAlive() || STARTED.matcher(output()).find());
      Matcher started = STARTED.matcher(output());
      assertThat(started.find()).as(output()).isTrue();
      base = "http://127.0.0.1:" + started.group(1);
    } catch (RuntimeException | AssertionError e) {
      process.destroyForcibly();
      throw e;
    }
  }

  String output() throws IOException {
    return Files.readString(log);
  }

  HttpResponse<String> send(String method, String path) throws Exception {
    var request =
        HttpRequest.newBuilder(URI.create(base + path))
            .method(method, HttpRequest.BodyPublishers.noBody());
    return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
  }

  DocumentContext json(String method, String path) throws Exception {
    HttpResponse<String> response = send(method, path);
    assertThat(response.statusCode()).as(response.body()).isBetween(200, 201);
    return JsonPath.parse(response.body());
  }

  String place(String expiresIn) throws Exception {
    DocumentContext order = json("POST", "/orders?expiresIn=" + expiresIn);
    assertThat(order.<String>read("$.status")).isEqualTo("OPEN");
    return order.read("$.id");
  }

  String status(String id) throws Exception {
    return json("GET", "/orders/" + id).read("$.status");
  }

  /** Sends SIGKILL. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
