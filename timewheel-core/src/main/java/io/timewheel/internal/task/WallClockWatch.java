package io.timewheel.internal.task;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.timewheel.internal.stripe.EngineClock;
import io.timewheel.internal.worker.Driver;
import io.timewheel.internal.worker.Engine;
import java.time.Clock;
import java.time.Instant;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Brings series forward when their wall clock is set forward. While it has a series that waits for
 * more than half a minute, the driver compares the clocks twice a minute; the series themselves are
 * touched only after a step.
 */
public final class WallClockWatch {
  private static final long INTERVAL_NANOS = SECONDS.toNanos(30);
  private static final long TOLERANCE_NANOS = MILLISECONDS.toNanos(100);

  private final EngineClock engineClock;
  private final Driver.Alarm alarm;

  @GuardedBy("this")
  private final IdentityHashMap<Clock, Group> groups = new IdentityHashMap<>();

  public WallClockWatch(Engine engine) {
    this.engineClock = engine.clock();
    this.alarm = engine.driver().newAlarm(this::check);
  }

  /** Whether a series with this delay needs watching. */
  static boolean isFar(long delayNanos) {
    return delayNanos > INTERVAL_NANOS && delayNanos != Long.MAX_VALUE;
  }

  /** Watches a series from now until it is done. Called before arming it, as this may allocate. */
  synchronized void add(TimetableSeries series, Instant wall) {
    if (!series.isDone()) {
      groups.computeIfAbsent(series.clock, unused -> new Group(wall)).series.add(series);
    }
  }

  /** Called after arming a series by these two readings, so that no step can come in between. */
  synchronized void armedAt(Clock clock, Instant wall, long nowNanos) {
    Group group = groups.get(clock);
    if (group != null) {
      group.leastLeadNanos = Math.min(group.leastLeadNanos, group.leadNanos(wall, nowNanos));
      alarm.setBy(nowNanos + INTERVAL_NANOS);
    }
  }

  synchronized void remove(TimetableSeries series) {
    Group group = groups.get(series.clock);
    if (group != null && group.series.remove(series) && group.series.isEmpty()) {
      groups.remove(series.clock);
    }
  }

  private void check() {
    for (Clock clock : clocksToCheck()) {
      Instant wall = clock.instant();
      long nowNanos = engineClock.nowNanos();
      realignIfStepped(clock, wall, nowNanos);
    }
  }

  private synchronized List<Clock> clocksToCheck() {
    if (!groups.isEmpty()) {
      alarm.setBy(engineClock.nowNanos() + INTERVAL_NANOS);
    }
    return List.copyOf(groups.keySet());
  }

  private synchronized void realignIfStepped(Clock clock, Instant wall, long nowNanos) {
    Group group = groups.get(clock);
    if (group == null
        || group.leadNanos(wall, nowNanos) - TOLERANCE_NANOS <= group.leastLeadNanos) {
      return;
    }
    record Timed(Instant time, TimetableSeries series) {}
    group.series.stream()
        .map(series -> new Timed(series.time, series))
        .sorted(Comparator.comparing(Timed::time)) // Those that are now overdue keep their order.
        .forEach(timed -> timed.series.moveBy(Instants.nanosBetween(wall, timed.series.time)));
    group.leastLeadNanos = group.leadNanos(wall, nowNanos);
  }

  /** The series of one clock. */
  private static final class Group {
    private final Instant base;
    final Set<TimetableSeries> series = new LinkedHashSet<>();

    /** The least {@link #leadNanos} that any of the series was armed by. */
    long leastLeadNanos = Long.MAX_VALUE;

    Group(Instant base) {
      this.base = base;
    }

    /**
     * How far the wall clock is ahead of the engine's, give or take a constant. A step changes it.
     */
    long leadNanos(Instant wall, long nowNanos) {
      return Math.max(Long.MIN_VALUE / 2, Instants.nanosBetween(base, wall)) - nowNanos;
    }
  }
}
