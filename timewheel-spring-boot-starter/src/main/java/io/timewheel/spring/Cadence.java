package io.timewheel.spring;

import io.timewheel.Timetable;
import io.timewheel.WheelScheduledExecutor;
import java.time.Clock;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/** The rule that gives a job its times: an interval or a trigger. Immutable. */
interface Cadence {
  /** The rule in words. It never shows an application's data. */
  String description();

  /** The clock that the times are on. */
  Clock clock();

  /** The times before jitter, for one series to use. */
  Timetable newTimetable();

  /** Whether the times are set in advance, as opposed to counted from the end of each run. */
  boolean hasFixedTimes();

  /** Whether it is a rate or a delay, which a scheduler stops as soon as it begins to shut down. */
  boolean isPeriodic();

  /** Starts a series at these times. Returns null if they have ended. */
  @Nullable ScheduledFuture<?> start(
      WheelScheduledExecutor executor, Runnable task, JitteredTimes times);

  /** False if the executor works out the series' times itself, after the first. */
  boolean asksForEachTime(JitteredTimes times);

  /** Whether the two are known to state the same rule. */
  boolean isSameRuleAs(Cadence other);
}
