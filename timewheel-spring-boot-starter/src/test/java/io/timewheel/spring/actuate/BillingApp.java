package io.timewheel.spring.actuate;

import static org.awaitility.Awaitility.await;

import io.timewheel.spring.Apps;
import io.timewheel.spring.durable.Databases;
import io.timewheel.spring.durable.DurableHandler;
import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.model.Timing;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** An application with a durable job and a durable handler, on a clock that a test moves. */
@Import(BillingApp.Time.class)
class BillingApp {
  static final String JOB = "invoices";
  static final String TIMERS = "order-expiry";

  /** What both do. */
  volatile Callable<?> work = () -> null;

  /** Alone, it is an instance that has no handler. */
  static class Time implements InstantSource {
    private volatile Instant now = Instant.parse("2027-03-01T00:00:00Z");

    @Override
    public Instant instant() {
      return now;
    }

    @Bean
    Timing timing() {
      return new Timing(
          withZone(ZoneOffset.UTC),
          () -> 0,
          Duration.ofSeconds(2),
          Duration.ofMillis(100),
          Duration.ofMinutes(1));
    }
  }

  static ConfigurableApplicationContext start() {
    return start(BillingApp.class, newDatabase());
  }

  static ConfigurableApplicationContext start(Class<?> beans, List<String> database) {
    return Apps.startWith(
        "datasource",
        beans,
        Databases.with(
            database,
            "spring.main.web-application-type=servlet",
            "management.endpoints.web.exposure.include=*",
            ControlEndpointTest.OPEN,
            "timewheel.durable.enabled=true",
            "timewheel.durable.max-attempts=2",
            "timewheel.durable.retry-delay=30s",
            "timewheel.durable.shutdown-wait=100ms"));
  }

  static List<String> newDatabase() {
    return List.of(
        "spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID(),
        "timewheel.durable.initialize-schema=always");
  }

  static void advance(ApplicationContext app, Duration time) {
    Time clock = app.getBean(Time.class);
    clock.now = clock.instant().plus(time);
  }

  static DurableTimers timers(ApplicationContext app) {
    return app.getBean(DurableTimers.class);
  }

  /** Returns when the attempt is in the history. */
  static void runOnce(ApplicationContext app, Callable<?> work) {
    app.getBean(BillingApp.class).work = work;
    int before = timers(app).history(JOB, 100).size();
    timers(app).runNow(JOB, DurableScheduled.KEY);
    await().until(() -> timers(app).history(JOB, 100).size() > before);
  }

  /** Starts a run of the job, and returns what lets it end. */
  static CountDownLatch hang(ApplicationContext app) {
    var started = new CountDownLatch(1);
    var mayEnd = new CountDownLatch(1);
    app.getBean(BillingApp.class).work =
        () -> {
          started.countDown();
          mayEnd.await();
          return null;
        };
    timers(app).runNow(JOB, DurableScheduled.KEY);
    await().until(() -> started.getCount() == 0);
    return mayEnd;
  }

  static Object fail() {
    throw new IllegalStateException("secret message");
  }

  @DurableScheduled(name = JOB, cron = "0 0 3 * * *")
  void sendInvoices() throws Exception {
    work.call();
  }

  @DurableHandler(TIMERS)
  void expire(String order) throws Exception {
    work.call();
  }
}
