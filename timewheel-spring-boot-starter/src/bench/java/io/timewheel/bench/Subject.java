package io.timewheel.bench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.netty.util.HashedWheelTimer;
import io.netty.util.Timer;
import io.timewheel.Timeout;
import io.timewheel.WheelTimer;
import io.timewheel.adapter.NettyTimer;
import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.actuate.TimeWheelMetrics;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.server.util.timer.SystemTimer;
import org.apache.kafka.server.util.timer.SystemTimerReaper;
import org.apache.kafka.server.util.timer.TimerTask;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** A timer under test, behind the thinnest adapter that serves. A JVM only ever loads one. */
interface Subject {
  Object schedule(Task task, long delayNanos);

  void cancel(Object handle);

  void close() throws Exception;

  default Object postpone(Object handle, Task task, long delayNanos) {
    cancel(handle);
    return schedule(task, delayNanos);
  }

  /** Both kinds of task at once, so that Netty needs no wrapper. */
  interface Task extends Runnable, io.netty.util.TimerTask {
    Task NOTHING = () -> {};

    @Override
    default void run(io.netty.util.Timeout timeout) {
      run();
    }
  }

  static Subject named(String name) {
    return switch (name) {
      case "WheelTimer" -> new Wheel(WheelTimer.builder().build());
      case "WheelTimer, Runnable::run" ->
          new Wheel(WheelTimer.builder().executor(Runnable::run).build());
      case "NettyTimer" -> new Netty(new NettyTimer(WheelTimer.builder().build()));
      case "JDK" -> jdk();
      case "ForkJoinPool" -> new Service((ScheduledExecutorService) new ForkJoinPool(1));
      case "Netty" -> new Netty(new HashedWheelTimer(1, MILLISECONDS, 65_536));
      case "Kafka" -> new Kafka(new SystemTimerReaper("reaper", new SystemTimer("kafka")));
      case "TimeWheelScheduler" -> new Spring(ready(new TimeWheelScheduler()));
      case "TimeWheelScheduler, Duration" -> new ByDuration(ready(new TimeWheelScheduler()));
      case "TimeWheelScheduler+meters" -> new Spring(scraped(ready(new TimeWheelScheduler())));
      case "Spring" -> new Spring(ready(new ThreadPoolTaskScheduler()));
      default -> throw new IllegalArgumentException("Unknown subject " + name);
    };
  }

  /** Spring's scheduler or ours, by the start of the name, with the workers that it states. */
  static ThreadPoolTaskScheduler scheduler(String name) {
    ThreadPoolTaskScheduler scheduler =
        name.startsWith("Spring") ? new ThreadPoolTaskScheduler() : new TimeWheelScheduler();
    scheduler.setPoolSize(name.endsWith("8 workers") ? 8 : 1);
    return ready(scheduler);
  }

  static <S extends ThreadPoolTaskScheduler> S ready(S scheduler) {
    scheduler.setRemoveOnCancelPolicy(true);
    scheduler.initialize();
    return scheduler;
  }

  private static Subject jdk() {
    var pool = new ScheduledThreadPoolExecutor(1);
    pool.setRemoveOnCancelPolicy(true);
    return new Service(pool);
  }

  /**
   * Binds the meters, and has Prometheus scrape them once a second until shutdown. The warm-up
   * round scrapes faster, or compiling that code would be counted as the cost of firing.
   */
  private static TimeWheelScheduler scraped(TimeWheelScheduler scheduler) {
    var registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    new TimeWheelMetrics(new StaticListableBeanFactory(Map.of("bench", scheduler)))
        .bindTo(registry);
    new Thread(
            () -> {
              while (!scheduler.getScheduledExecutor().isShutdown()) {
                registry.scrape();
                LockSupport.parkNanos(MILLISECONDS.toNanos(Firing.warmingUp ? 1 : 1000));
              }
            },
            "scraper")
        .start();
    return scheduler;
  }

  record Wheel(WheelTimer timer) implements Subject {
    @Override
    public Object schedule(Task task, long delayNanos) {
      return timer.schedule(task, delayNanos, NANOSECONDS);
    }

    @Override
    public void cancel(Object handle) {
      ((Timeout) handle).cancel();
    }

    @Override
    public Object postpone(Object handle, Task task, long delayNanos) {
      return ((Timeout) handle).reset(delayNanos, NANOSECONDS)
          ? handle
          : schedule(task, delayNanos);
    }

    @Override
    public void close() {
      timer.close();
    }
  }

  record Service(ScheduledExecutorService pool) implements Subject {
    @Override
    public Object schedule(Task task, long delayNanos) {
      return pool.schedule(task, delayNanos, NANOSECONDS);
    }

    @Override
    public void cancel(Object handle) {
      ((Future<?>) handle).cancel(false);
    }

    @Override
    public void close() {
      pool.shutdownNow();
    }
  }

  record Spring(ThreadPoolTaskScheduler scheduler) implements Subject {
    @Override
    public Object schedule(Task task, long delayNanos) {
      return scheduler.schedule(task, Instant.now().plusNanos(delayNanos));
    }

    @Override
    public void cancel(Object handle) {
      ((Future<?>) handle).cancel(false);
    }

    @Override
    public void close() {
      scheduler.shutdown();
    }
  }

  record ByDuration(TimeWheelScheduler scheduler) implements Subject {
    @Override
    public Object schedule(Task task, long delayNanos) {
      return scheduler.schedule(task, Duration.ofNanos(delayNanos));
    }

    @Override
    public void cancel(Object handle) {
      ((Future<?>) handle).cancel(false);
    }

    @Override
    public void close() {
      scheduler.shutdown();
    }
  }

  record Netty(Timer timer) implements Subject {
    @Override
    public Object schedule(Task task, long delayNanos) {
      return timer.newTimeout(task, delayNanos, NANOSECONDS);
    }

    @Override
    public void cancel(Object handle) {
      ((io.netty.util.Timeout) handle).cancel();
    }

    @Override
    public void close() {
      timer.stop();
    }
  }

  /** Kafka counts in milliseconds. Rounding up means that it is never asked to be early. */
  record Kafka(SystemTimerReaper timer) implements Subject {
    @Override
    public Object schedule(Task task, long delayNanos) {
      TimerTask entry =
          new TimerTask((delayNanos + 999_999) / 1_000_000) {
            @Override
            public void run() {
              task.run();
            }
          };
      timer.add(entry);
      return entry;
    }

    @Override
    public void cancel(Object handle) {
      ((TimerTask) handle).cancel();
    }

    @Override
    public void close() throws Exception {
      timer.close();
    }
  }
}
