package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.timewheel.spring.Apps;
import io.timewheel.spring.actuate.DurableReport;
import io.timewheel.spring.actuate.TimeWheelEndpoint;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Import;

/** What the meters show when the database does not answer, and on which threads work is done. */
class MonitoringTest extends OnDatabases {
  private static final InheritableThreadLocal<String> TENANT = new InheritableThreadLocal<>();

  @Import({Tap.class, Gate.class})
  static class Metered {}

  private static Gauge pending(ApplicationContext app) {
    return app.getBean(MeterRegistry.class).get("timewheel.durable.pending").gauge();
  }

  @OnEveryDatabase
  void theCountsGoWhileTheDatabaseHangs(TestDatabase database) {
    try (var app = Apps.startWith("datasource", Metered.class, settings(database))) {
      app.getBean(DurableTimers.class).schedule("job", "key", FAR, null);
      eventually().until(() -> pending(app).value() == 1);
      var answers = new CountDownLatch(1);
      app.getBean(Tap.class).listen(statement -> answers.await());
      try {
        eventually().until(() -> Double.isNaN(pending(app).value()));
      } finally {
        answers.countDown();
      }
      eventually().until(() -> pending(app).value() == 1);
    }
  }

  @OnEveryDatabase
  void eachNameIsCountedAndTheEndpointSharesTheMetersCount(TestDatabase database) {
    try (var app =
        Apps.startWith(
            "datasource",
            Metered.class,
            settings(database, "management.endpoints.web.exposure.include=*"))) {
      MeterRegistry meters = app.getBean(MeterRegistry.class);
      assertThat(meters.get("timewheel.durable.timers").tag("name", "job").gauges())
          .hasSize(5)
          .allMatch(gauge -> gauge.getId().getTag("state") != null);
      app.getBean(DurableTimers.class).schedule("unhandled", "key", Instant.EPOCH, null);
      TimeWheelEndpoint endpoint = app.getBean(TimeWheelEndpoint.class);
      eventually()
          .ignoreExceptions()
          .untilAsserted(
              () -> {
                assertThat(pending(app).value()).isEqualTo(1);
                assertThat(
                        meters
                            .get("timewheel.durable.timers")
                            .tags("name", "unhandled", "state", "overdue")
                            .gauge()
                            .value())
                    .isEqualTo(1);
                assertThat(endpoint.timewheel().durable().names())
                    .containsExactly(
                        Map.entry("job", new DurableReport.Counts(0L, 0, 0)),
                        Map.entry("unhandled", new DurableReport.Counts(1L, 1, 0)));
              });

      // While the meters' two queries hang, the endpoint starts none of its own.
      var answers = new CountDownLatch(1);
      var hanging = new AtomicInteger();
      app.getBean(Tap.class)
          .listen(
              statement -> {
                if (Thread.currentThread().getName().contains("counts")) {
                  hanging.incrementAndGet();
                  answers.await();
                }
              });
      try {
        eventually().until(() -> Double.isNaN(pending(app).value()) && hanging.get() == 2);
        assertThat(endpoint.timewheel().durableStatus().readable()).isFalse();
        assertThat(hanging).hasValue(2);
      } finally {
        answers.countDown();
      }
    }
  }

  @OnEveryDatabase
  @SuppressWarnings("ThreadPriorityCheck")
  void noThreadTakesAnythingFromTheOneThatStartedIt(TestDatabase database) throws Exception {
    try (var app = Apps.startWith("datasource", Metered.class, settings(database))) {
      app.stop();
      Map<String, String> traits = new ConcurrentHashMap<>();
      app.getBean(Tap.class)
          .listen(
              statement -> {
                Thread thread = Thread.currentThread();
                if (thread.getName().startsWith("timewheel-durable-")) {
                  traits.put(
                      thread.getName().split("-", -1)[2],
                      traits(thread, app) + ", tenant " + TENANT.get());
                }
              });
      Thread caller =
          new Thread(
              () -> {
                TENANT.set("caller");
                app.start();
                app.getBean(DurableTimers.class).schedule("job", "key", Instant.EPOCH, null);
                eventually().until(() -> pending(app).value() == 1 && traits.containsKey("counts"));
              });
      caller.setDaemon(true);
      caller.setPriority(Thread.MIN_PRIORITY);
      caller.setContextClassLoader(new ClassLoader(app.getClassLoader()) {});
      caller.start();
      caller.join();
      app.getBean(Gate.class).awaitStarted("key");
      List<Thread> handlers =
          Thread.getAllStackTraces().keySet().stream()
              .filter(thread -> thread.getName().startsWith("timewheel-durable-handler"))
              .toList();
      app.getBean(Gate.class).open();

      assertThat(handlers)
          .isNotEmpty()
          .allSatisfy(
              thread ->
                  assertThat(traits(thread, app))
                      .isEqualTo("daemon false, priority 5, own loader true"));
      assertThat(traits)
          .containsEntry("dispatcher", "daemon false, priority 5, own loader true, tenant null")
          .containsEntry("chores", "daemon true, priority 5, own loader true, tenant null")
          .containsEntry("counts", "daemon true, priority 5, own loader true, tenant null");
    }
  }

  private static String traits(Thread thread, ApplicationContext app) {
    return "daemon "
        + thread.isDaemon()
        + ", priority "
        + thread.getPriority()
        + ", own loader "
        + (thread.getContextClassLoader() == app.getClassLoader());
  }
}
