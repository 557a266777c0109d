package io.timewheel.spring;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.timewheel.KeyedTimers;
import io.timewheel.WheelScheduledExecutor;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** What a rolling deploy does to an application with keys. */
class ShutdownTest {
  static class FirstKeyAfterTheCloseBegan implements SmartLifecycle {
    final List<String> expired = new CopyOnWriteArrayList<>();
    @Autowired TimeWheelScheduler scheduler;
    private boolean running;

    @Override
    public void start() {
      running = true;
    }

    @Override
    public void stop() {
      running = false;
      scheduler.<String>keyed("late", expired::add).schedule("key", Duration.ofMillis(1));
      await().until(() -> !expired.isEmpty());
    }

    @Override
    public boolean isRunning() {
      return running;
    }
  }

  @RestController
  static class Sessions {
    final CountDownLatch inFlight = new CountDownLatch(1);
    final List<String> expired = new CopyOnWriteArrayList<>();
    final TimeWheelScheduler scheduler;
    final KeyedTimers<String> keys;

    Sessions(TimeWheelScheduler scheduler) {
      this.scheduler = scheduler;
      this.keys = scheduler.keyed("sessions", expired::add);
    }

    @GetMapping("/log-in")
    String logIn() {
      inFlight.countDown();
      await().until(() -> scheduler.getScheduledExecutor().isShutdown());
      keys.schedule("new", Duration.ofMinutes(30));
      return catchThrowable(() -> scheduler.execute(() -> {})).getClass().getSimpleName();
    }
  }

  @Test
  void aRequestInFlightCanStillArmAKey() throws Exception {
    var app =
        Apps.start(
            Sessions.class, "spring.main.web-application-type=servlet", "server.shutdown=graceful");
    Sessions sessions = app.getBean(Sessions.class);
    var reply = new java.util.concurrent.FutureTask<>(() -> Apps.get(app, "/log-in"));
    new Thread(reply).start();
    sessions.inFlight.await();
    app.close();

    assertThat(reply.get().statusCode()).isEqualTo(200);
    assertThat(reply.get().body()).isEqualTo("TaskRejectedException");
    assertThat(sessions.keys.size()).isZero();
    assertThat(sessions.scheduler.getScheduledExecutor().awaitTermination(10, SECONDS)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void soCanOneThatMakesTheFirstGroup(boolean virtual) {
    var app =
        Apps.start(FirstKeyAfterTheCloseBegan.class, "spring.threads.virtual.enabled=" + virtual);
    var late = app.getBean(FirstKeyAfterTheCloseBegan.class);
    app.close();
    assertThat(late.expired).containsExactly("key");
  }

  @Test
  void awaitingTerminationWaitsOnlyForKeysThatAreDueInThePeriod() {
    var app =
        Apps.start(
            Sessions.class,
            "spring.task.scheduling.shutdown.await-termination=true",
            "spring.task.scheduling.shutdown.await-termination-period=1h");
    Sessions sessions = app.getBean(Sessions.class);
    sessions.keys.schedule("within", Duration.ofMillis(300));
    sessions.keys.schedule("beyond", Duration.ofHours(2));
    app.close();
    assertThat(sessions.expired).containsExactly("within");
    assertThat(sessions.scheduler.getScheduledExecutor().isTerminated()).isTrue();
  }

  static class JdkPool {
    @Bean
    ScheduledExecutorService pool() {
      return Executors.newScheduledThreadPool(1);
    }
  }

  static class WheelPool {
    @Bean
    ScheduledExecutorService pool() {
      return new WheelScheduledExecutor(1);
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {JdkPool.class, WheelPool.class})
  void anExecutorBeanDoesNotHoldUpTheClose(Class<?> type) throws Exception {
    var app = Apps.start(type);
    var pool = app.getBean(ScheduledExecutorService.class);
    var release = new Semaphore(0);
    pool.execute(release::acquireUninterruptibly);
    await().until(release::hasQueuedThreads);
    app.close();
    assertThat(pool.isShutdown()).isTrue();
    release.release();
    assertThat(pool.awaitTermination(10, SECONDS)).isTrue();
  }
}
