package io.timewheel.bench;

import io.timewheel.spring.TimeWheelScheduler;
import java.time.Duration;
import java.time.Instant;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Touching a random one of many keys, beside the map of futures that people write by hand. */
@State(Scope.Thread)
public class Keys {
  private static final Duration IDLE = Duration.ofNanos(Operations.LATEST);

  @Param("KeyedTimers")
  public String subject;

  @Param("1000000")
  public int pending;

  private final SplittableRandom random = new SplittableRandom(1);
  private ThreadPoolTaskScheduler scheduler;
  private BiConsumer<String, Duration> arm;
  private String[] keys;

  @Setup
  public void open() {
    if (subject.equals("KeyedTimers")) {
      TimeWheelScheduler wheel = Subject.ready(new TimeWheelScheduler());
      scheduler = wheel;
      arm = wheel.<String>keyed("sessions", key -> {})::schedule;
    } else {
      scheduler = Subject.ready(new ThreadPoolTaskScheduler());
      var futures = new ConcurrentHashMap<String, Future<?>>();
      arm =
          (key, delay) -> {
            Future<?> old =
                futures.put(
                    key, scheduler.schedule(() -> futures.remove(key), Instant.now().plus(delay)));
            if (old != null) {
              old.cancel(false);
            }
          };
    }
    keys = IntStream.range(0, pending).mapToObj(i -> "session-" + i).toArray(String[]::new);
    for (String key : keys) {
      arm.accept(key, Duration.ofNanos(Operations.backgroundDelay(random)));
    }
    System.gc();
  }

  @TearDown
  public void close() {
    scheduler.shutdown();
  }

  @Benchmark
  public void touch() {
    arm.accept(keys[random.nextInt(pending)], IDLE);
  }
}
