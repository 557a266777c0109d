package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import com.github.benmanes.caffeine.cache.Scheduler;
import io.timewheel.ExpiringMap;
import io.timewheel.spring.TimeWheelScheduler;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.springframework.util.Assert;

/**
 * A map whose entries each expire at a time of their own, behind the thinnest adapter that serves.
 */
interface Expiring {
  /** Adds a value, which expires after the delay unless it is touched. */
  void put(String key, Long value, Duration delay);

  /** Adds a value, which expires after {@link Keys#IDLE}. */
  void put(String key, Long value);

  Long get(String key);

  /** Makes the key's value expire after {@link Keys#IDLE}. */
  void touch(String key);

  void close();

  /** Caffeine is set up either for {@link #touch} or for a {@link #get} that postpones nothing. */
  static Expiring named(String name, boolean forTouching, Consumer<Long> onExpiry) {
    return name.equals("Caffeine") ? new InCaffeine(forTouching, onExpiry) : new OnWheel(onExpiry);
  }

  /** Entries expire evenly over four seconds, while nobody uses the map. */
  static void punctuality(String subject, int count) throws InterruptedException {
    Lateness lateness = new Lateness();
    CountDownLatch done = new CountDownLatch(count);
    Expiring map =
        named(
            subject,
            true,
            dueNanos -> {
              synchronized (lateness) {
                lateness.record(System.nanoTime() - dueNanos);
              }
              done.countDown();
            });
    long firstNanos = System.nanoTime() + SECONDS.toNanos(2);
    for (int i = 0; i < count; i++) {
      long dueNanos = firstNanos + SECONDS.toNanos(4L * i) / count;
      map.put("session-" + i, dueNanos, Duration.ofNanos(dueNanos - System.nanoTime()));
    }
    System.gc();
    Assert.state(done.await(1, MINUTES), "Entries were lost");
    lateness.print();
    map.close(); // Caffeine stops expiring once a cache is unreachable.
  }

  final class OnWheel implements Expiring {
    private final TimeWheelScheduler scheduler = Subject.ready(new TimeWheelScheduler());
    private final ExpiringMap<String, Long> map;

    OnWheel(Consumer<Long> onExpiry) {
      map = scheduler.expiringMap("sessions", (key, value) -> onExpiry.accept(value));
    }

    @Override
    public void put(String key, Long value, Duration delay) {
      map.put(key, value, delay);
    }

    @Override
    public void put(String key, Long value) {
      map.put(key, value, Keys.IDLE);
    }

    @Override
    public Long get(String key) {
      return map.get(key);
    }

    @Override
    public void touch(String key) {
      map.touch(key, Keys.IDLE);
    }

    @Override
    public void close() {
      scheduler.shutdown();
    }
  }

  /** With variable expiry and the system's scheduler. A read is its cheapest way to touch. */
  final class InCaffeine implements Expiring {
    private final Cache<String, Long> cache;

    InCaffeine(boolean forTouching, Consumer<Long> onExpiry) {
      BiFunction<String, Long, Duration> idle = (key, value) -> Keys.IDLE;
      cache =
          Caffeine.newBuilder()
              .expireAfter(forTouching ? Expiry.accessing(idle) : Expiry.writing(idle))
              .scheduler(Scheduler.systemScheduler())
              .<String, Long>evictionListener((key, value, cause) -> onExpiry.accept(value))
              .build();
    }

    @Override
    public void put(String key, Long value, Duration delay) {
      var unused = cache.policy().expireVariably().orElseThrow().put(key, value, delay);
    }

    @Override
    public void put(String key, Long value) {
      cache.put(key, value);
    }

    @Override
    public Long get(String key) {
      return cache.getIfPresent(key);
    }

    @Override
    public void touch(String key) {
      var unused = cache.getIfPresent(key);
    }

    @Override
    public void close() {
      cache.invalidateAll();
    }
  }
}
