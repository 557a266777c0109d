package io.timewheel.bench;

import io.timewheel.KeyedTimers;
import io.timewheel.spring.TimeWheelScheduler;
import java.time.Duration;
import java.time.Instant;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/**
 * Touching a random one of many keys, beside Caffeine and the map of futures that people write by
 * hand.
 */
@State(Scope.Thread)
public class Keys {
  static final Duration IDLE = Duration.ofNanos(Operations.LATEST);

  @Param("KeyedTimers")
  public String subject;

  @Param("1000000")
  public int pending;

  private final SplittableRandom random = new SplittableRandom(1);
  private Runnable closer;
  private Consumer<String> toucher;
  private String[] keys;

  @Setup
  public void open() {
    BiConsumer<String, Duration> arm =
        switch (subject) {
          case "KeyedTimers" -> keyedTimers();
          case "Map of Spring futures" -> mapOfFutures();
          default -> expiringMap();
        };
    keys = IntStream.range(0, pending).mapToObj(i -> "session-" + i).toArray(String[]::new);
    for (String key : keys) {
      arm.accept(key, Duration.ofNanos(Operations.backgroundDelay(random)));
    }
    System.gc();
  }

  @TearDown
  public void close() {
    closer.run();
  }

  @Benchmark
  public void touch() {
    toucher.accept(keys[random.nextInt(pending)]);
  }

  private BiConsumer<String, Duration> keyedTimers() {
    TimeWheelScheduler scheduler = Subject.ready(new TimeWheelScheduler());
    KeyedTimers<String> timers = scheduler.keyed("sessions", key -> {});
    closer = scheduler::shutdown;
    toucher = key -> timers.schedule(key, IDLE);
    return timers::schedule;
  }

  private BiConsumer<String, Duration> mapOfFutures() {
    ThreadPoolTaskScheduler scheduler = Subject.ready(new ThreadPoolTaskScheduler());
    var futures = new ConcurrentHashMap<String, Future<?>>();
    BiConsumer<String, Duration> arm =
        (key, delay) -> {
          Future<?> old =
              futures.put(
                  key, scheduler.schedule(() -> futures.remove(key), Instant.now().plus(delay)));
          if (old != null) {
            old.cancel(false);
          }
        };
    closer = scheduler::shutdown;
    toucher = key -> arm.accept(key, IDLE);
    return arm;
  }

  private BiConsumer<String, Duration> expiringMap() {
    Expiring map = Expiring.named(subject, true, value -> {});
    closer = map::close;
    toucher = map::touch;
    return (key, delay) -> map.put(key, 0L, delay);
  }
}
