package io.timewheel.spring.actuate;

import static org.awaitility.Awaitility.await;

import io.timewheel.spring.Apps;
import io.timewheel.spring.durable.DurableHandler;
import io.timewheel.spring.durable.DurableTimers;
import java.time.Instant;
import java.util.UUID;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.util.Assert;

/** An application whose durable reminders are parked until its mail server is back. */
class RemindersApp {
  volatile boolean mailIsUp;

  /** Starts with two parked reminders, and a timer that is overdue since nothing handles it. */
  static ConfigurableApplicationContext start() {
    var app =
        Apps.startWith(
            "datasource",
            RemindersApp.class,
            "spring.main.web-application-type=servlet",
            "management.endpoints.web.exposure.include=*",
            ControlEndpointTest.OPEN,
            "spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID(),
            "timewheel.durable.initialize-schema=always",
            "timewheel.durable.max-attempts=1");
    DurableTimers timers = app.getBean(DurableTimers.class);
    timers.schedule("reminder", "secret-1", Instant.EPOCH, null);
    timers.schedule("reminder", "secret-2", Instant.EPOCH, null);
    timers.schedule("invoice", "secret-3", Instant.EPOCH, null);
    await().until(() -> timers.counts().parked() == 2);
    return app;
  }

  static void renameTable(ApplicationContext app, String from, String to) {
    app.getBean(JdbcTemplate.class).execute("alter table " + from + " rename to " + to);
  }

  @DurableHandler("reminder")
  void remind(String key) {
    Assert.state(mailIsUp, "The mail server is down");
  }
}
