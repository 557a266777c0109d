package io.timewheel.spring.actuate;

import io.timewheel.WheelScheduledExecutor;
import io.timewheel.WheelSnapshot;
import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.internal.bridge.SchedulerState;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;

/**
 * One scheduler as the endpoint shows it; see {@link WheelSnapshot} for the meanings. Times and
 * durations are ISO-8601 text, so that they look the same under every JSON set-up.
 */
public record SchedulerReport(
    String tick,
    long currentTick,
    String time,
    long pending,
    long overflow,
    long waiting,
    long maxPending,
    WheelSnapshot.Totals totals,
    Lateness lateness,
    double longestWaitMillis,
    double longestRunMillis,
    JobCounts jobCounts,
    List<JobReport> jobs,
    Map<String, Integer> keyed,
    List<Level> levels) {

  /** One level, with its occupied slots. */
  public record Level(
      String name, int slotCount, String slotSpan, int cursor, long pending, List<Slot> slots) {}

  /** An occupied slot, and the time at which it opens. */
  public record Slot(int index, long pending, String dueFrom) {}

  /** How late the tasks of the last 30 to 60 seconds started. */
  public record Lateness(long count, double p50Millis, double p99Millis, double maxMillis) {}

  /** Of all the jobs, also those that are not listed. A job has at most one of the problems. */
  public record JobCounts(int total, int stuck, int failing, int overdue, int paused) {}

  /** Covers the jobs whose name contains {@code jobText}. */
  static SchedulerReport of(TimeWheelScheduler scheduler, String jobText) {
    WheelScheduledExecutor executor = scheduler.getScheduledExecutor();
    JobListing jobs = new JobListing(scheduler.getJobs(), jobText, scheduler.getClock().instant());
    Instant now = scheduler.getClock().instant();
    WheelSnapshot wheel = executor.snapshot();
    WheelSnapshot.Lateness late = wheel.lateness();
    return new SchedulerReport(
        wheel.tick().toString(),
        wheel.currentTick(),
        time(now, Duration.ZERO),
        wheel.pending(),
        wheel.overflow(),
        wheel.waiting(),
        executor.getMaxPending(),
        wheel.totals(),
        new Lateness(
            late.recentCount(), millis(late.p50()), millis(late.p99()), millis(late.max())),
        millis(executor.getLongestWait()),
        millis(executor.getLongestRun()),
        jobs.counts(),
        jobs.jobs(),
        SchedulerState.keyedSizesOf(scheduler),
        wheel.levels().stream().map(level -> level(level, now)).toList());
  }

  static String time(Instant now, Duration later) {
    return now.plus(later).truncatedTo(ChronoUnit.MILLIS).toString();
  }

  private static Level level(WheelSnapshot.Level level, Instant now) {
    return new Level(
        level.name(),
        level.slotCount(),
        level.slotSpan().toString(),
        level.cursor(),
        level.pending(),
        level.slots().stream()
            .map(slot -> new Slot(slot.index(), slot.pending(), time(now, slot.opensIn())))
            .toList());
  }

  static double millis(Duration duration) {
    return duration.toNanos() / 1e6;
  }
}
