package io.timewheel.spring.durable;

import io.timewheel.ManualTime;
import java.time.Instant;

/** One instance whose {@link Scripted} handler runs inside {@code advance}. */
abstract class OnManualTime extends OnDatabases {
  static final Instant START = Scripted.START;

  App app;
  DurableTimers timers;
  ManualTime time;
  Scripted job;

  void open(TestDatabase database, String... more) {
    app = start(database, Scripted.OnManualTime.class, more);
    timers = app.timers();
    time = app.bean(ManualTime.class);
    job = app.bean(Scripted.class);
  }

  DurableTimer stored(String key) {
    return timers.find("job", key).orElseThrow();
  }
}
