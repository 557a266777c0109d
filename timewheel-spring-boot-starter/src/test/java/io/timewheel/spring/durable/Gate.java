package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;

/** Handles "job", and holds every run until it is opened. */
class Gate {
  final List<String> started = new CopyOnWriteArrayList<>();
  final List<String> interrupted = new CopyOnWriteArrayList<>();
  private final CountDownLatch opened = new CountDownLatch(1);

  @DurableHandler("job")
  void handle(String key) throws InterruptedException {
    started.add(key);
    try {
      opened.await();
    } catch (InterruptedException e) {
      interrupted.add(key);
      throw e;
    }
  }

  void awaitStarted(String... keys) {
    OnDatabases.eventually()
        .untilAsserted(() -> assertThat(started).containsExactlyInAnyOrder(keys));
  }

  void open() {
    opened.countDown();
  }
}
