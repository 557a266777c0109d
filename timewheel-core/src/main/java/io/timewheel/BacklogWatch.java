package io.timewheel;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;

/** Tells the hooks when due tasks have been stuck behind busy workers. Idle until a queue forms. */
final class BacklogWatch {
  private static final long PATIENCE_NANOS = SECONDS.toNanos(5);
  private static final long QUIET_NANOS = MINUTES.toNanos(1);
  private static final int MAX_NAMES = 10;

  private final Engine engine;
  private final WorkerPool pool;
  private final Alarm alarm;

  /** Touched only by the driver. */
  private long quietUntil;

  BacklogWatch(Engine engine, WorkerPool pool) {
    this.engine = engine;
    this.pool = pool;
    this.alarm = engine.driver.newAlarm(this::check);
  }

  void watch(long oldestDeadline) {
    if (!alarm.isSet()) {
      alarm.setBy(Geometry.saturatedAdd(oldestDeadline, PATIENCE_NANOS));
    }
  }

  private void check() {
    long oldest = pool.oldestDeadline();
    if (oldest == Geometry.NEVER) {
      return;
    }
    long now = engine.now();
    long warnAt = Math.max(oldest + PATIENCE_NANOS, quietUntil);
    if (now < warnAt) {
      alarm.setBy(warnAt);
      return;
    }
    quietUntil = now + QUIET_NANOS;
    alarm.setBy(quietUntil);
    if (!engine.hooks.isPaused()) {
      engine.hooks.backlog(
          engine.inspector.snapshot().waiting(),
          Duration.ofNanos(now - oldest),
          pool.running(MAX_NAMES).stream().map(Entry::name).toList());
    }
  }
}
