package io.timewheel;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Brings runs forward when their wall clock is set forward. While some run is more than half a
 * minute away, the driver compares the clocks twice a minute; the runs themselves are touched only
 * after a step.
 */
final class WallClockWatch {
  private static final long INTERVAL_NANOS = SECONDS.toNanos(30);
  private static final Duration TOLERANCE = Duration.ofMillis(100);

  private final Engine engine;
  private final Alarm alarm;

  /** Guarded by this watch. */
  private final IdentityHashMap<Clock, Group> groups = new IdentityHashMap<>();

  WallClockWatch(Engine engine) {
    this.engine = engine;
    this.alarm = engine.driver.newAlarm(this::check);
  }

  /** Called after the run has been armed to wait {@code delayNanos}. */
  void watch(TimetableSeries.Run run, long delayNanos) {
    if (delayNanos <= INTERVAL_NANOS || delayNanos == Long.MAX_VALUE) {
      return;
    }
    Instant origin = run.time.minusNanos(run.stripe.deadlineOf(run));
    synchronized (this) {
      if (run.isDone()) {
        return;
      }
      groups.computeIfAbsent(run.clock(), clock -> new Group(origin)).add(run, origin);
    }
    alarm.setBy(engine.deadlineAfter(INTERVAL_NANOS));
  }

  synchronized void forget(TimetableSeries.Run run) {
    Group group = groups.get(run.clock());
    if (group != null && group.runs.remove(run) && group.runs.isEmpty()) {
      groups.remove(run.clock());
    }
  }

  private void check() {
    List<Clock> clocks;
    synchronized (this) {
      clocks = List.copyOf(groups.keySet());
    }
    if (!clocks.isEmpty()) {
      alarm.setBy(engine.deadlineAfter(INTERVAL_NANOS));
    }
    for (Clock clock : clocks) {
      Instant wall = clock.instant();
      long now = engine.now();
      for (TimetableSeries.Run run : behind(clock, wall.minusNanos(now))) {
        long delay = Math.max(0, WheelScheduledExecutor.nanosBetween(wall, run.time));
        run.stripe.move(run, Geometry.saturatedAdd(now, delay), false);
      }
    }
  }

  /** The runs to move, given the wall time that the engine's time zero now corresponds to. */
  private synchronized List<TimetableSeries.Run> behind(Clock clock, Instant origin) {
    Group group = groups.get(clock);
    if (group == null || !origin.minus(TOLERANCE).isAfter(group.earliestOrigin)) {
      return List.of();
    }
    group.earliestOrigin = origin;
    return group.runs.stream().sorted(Comparator.comparing(run -> run.time)).toList();
  }

  private static final class Group {
    final Set<TimetableSeries.Run> runs = new LinkedHashSet<>();

    /** The earliest wall time of the engine's time zero that any of the runs was armed by. */
    Instant earliestOrigin;

    Group(Instant origin) {
      this.earliestOrigin = origin;
    }

    void add(TimetableSeries.Run run, Instant origin) {
      runs.add(run);
      if (origin.isBefore(earliestOrigin)) {
        earliestOrigin = origin;
      }
    }
  }
}
