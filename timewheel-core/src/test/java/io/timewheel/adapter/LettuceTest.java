package io.timewheel.adapter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.resource.ClientResources;
import io.timewheel.ManualTime;
import io.timewheel.WheelTimer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Lettuce's command time-outs against a real Redis. They are an hour long and the wheel is on
 * manual time, so only the wheel can make one fire.
 */
class LettuceTest {
  private static final Duration TIMEOUT = Duration.ofHours(1);

  private final ManualTime time = new ManualTime();
  private final WheelTimer wheel = WheelTimer.builder().timeSource(time).build();
  private final NettyTimer timer = new NettyTimer(wheel);
  private Process redis;
  private RedisClient client;
  private StatefulRedisConnection<String, String> connection;

  @BeforeEach
  void connect(@TempDir Path directory) throws IOException {
    int port = freePort();
    try {
      redis =
          new ProcessBuilder(
                  "redis-server", "--bind", "127.0.0.1", "--port", "" + port, "--save", "")
              .directory(directory.toFile())
              .redirectOutput(ProcessBuilder.Redirect.DISCARD)
              .start();
    } catch (IOException e) {
      assumeTrue(System.getenv("CI") != null, "There is no redis-server on the PATH");
      throw e;
    }
    client =
        RedisClient.create(
            ClientResources.builder().timer(timer).build(), RedisURI.create("127.0.0.1", port));
    client.setOptions(
        ClientOptions.builder().timeoutOptions(TimeoutOptions.enabled(TIMEOUT)).build());
    connection =
        await()
            .atMost(Duration.ofMinutes(1))
            .ignoreExceptions()
            .until(client::connect, StatefulRedisConnection::isOpen);
  }

  @AfterEach
  void stop() throws InterruptedException {
    try {
      if (client != null) {
        client.shutdown();
        client.getResources().shutdown().await();
      }
      timer.stop();
    } finally {
      if (redis != null) {
        redis.destroyForcibly().waitFor();
      }
    }
  }

  @Test
  void anAnswerCancelsTheTimeOutAndSilenceFiresIt() throws Exception {
    long scheduledBefore = wheel.snapshot().totals().scheduled();
    for (int i = 0; i < 100; i++) {
      assertThat(connection.async().incr("counter").get()).isEqualTo(i + 1);
    }
    assertThat(wheel.snapshot().totals().scheduled() - scheduledBefore).isEqualTo(100);
    await().until(() -> wheel.snapshot().pending() == 0);

    Future<?> unanswered = connection.async().blpop(0, "empty");
    time.advance(TIMEOUT.minusMillis(1));
    assertThat(wheel.snapshot().pending()).isOne();
    assertThat(unanswered).isNotDone();

    time.advance(Duration.ofMillis(1));
    assertThatThrownBy(unanswered::get).hasCauseInstanceOf(RedisCommandTimeoutException.class);
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
