package io.timewheel.spring.durable;

import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Gives each test an empty database, which all the applications that it starts share. */
abstract class OnDatabases {
  static final Instant FAR = Instant.parse("9998-12-31T23:59:59Z");

  @TempDir Path directory;

  private final List<App> apps = new CopyOnWriteArrayList<>();
  private String url;

  /** Waits long enough for a busy machine, and no longer than it must. */
  static ConditionFactory eventually() {
    return await()
        .atMost(Duration.ofSeconds(40))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(20))
        .pollInSameThread();
  }

  synchronized String url(TestDatabase database) {
    if (url == null) {
      url = database.create(directory);
    }
    return url;
  }

  /** Reaches the database past every application's pool. */
  JdbcTemplate direct(TestDatabase database) {
    return new JdbcTemplate(
        new DriverManagerDataSource(
            url(database), database == TestDatabase.H2 ? "sa" : null, null));
  }

  String[] settings(TestDatabase database, String... more) {
    List<String> settings = new ArrayList<>(Databases.settings(url(database)));
    if (database == TestDatabase.H2) {
      settings.add("spring.datasource.username=sa");
    }
    return Databases.with(settings, more);
  }

  /** One at a time, since Boot cannot set up logging twice at once. */
  App start(TestDatabase database, Class<?> beans, String... more) {
    synchronized (OnDatabases.class) {
      return startBesideOthers(database, beans, more);
    }
  }

  App startBesideOthers(TestDatabase database, Class<?> beans, String... more) {
    App app = App.start(beans, settings(database, more));
    apps.add(app);
    return app;
  }

  @AfterEach
  void closeApps() {
    apps.forEach(App::close);
  }

  static class NoHandlers {}
}
