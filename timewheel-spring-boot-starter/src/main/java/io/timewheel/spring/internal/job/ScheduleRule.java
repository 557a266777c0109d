package io.timewheel.spring.internal.job;

import io.timewheel.Timetable;
import io.timewheel.WheelScheduledExecutor;
import java.time.Clock;
import java.time.Instant;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/** The rule that gives a job its times: an interval or a trigger. Immutable. */
interface ScheduleRule {
  /** The rule in words. It never shows an application's data. */
  String description();

  /** The clock that the times are on. */
  Clock clock();

  /** When a run began, on {@link #clock}. */
  Instant startOf(JobRun run);

  /** The times before jitter, for one series to use. */
  Timetable newTimetable();

  /** Whether the times are set in advance, as opposed to counted from the end of each run. */
  boolean hasFixedTimes();

  /** Whether it is a rate or a delay, which a scheduler stops as soon as it begins to shut down. */
  boolean isPeriodic();

  /** Starts a series at these times. Returns null if they have ended. */
  @Nullable ScheduledFuture<?> start(
      WheelScheduledExecutor executor, Runnable task, JitteredTimes times);

  /**
   * Whether the executor asks {@code times} for each run's time. If not, the series is a plain rate
   * or delay, whose later times only its future knows.
   */
  boolean usesTimetable(JitteredTimes times);

  /** Whether the two are known to state the same rule. */
  boolean isSameAs(ScheduleRule other);
}
