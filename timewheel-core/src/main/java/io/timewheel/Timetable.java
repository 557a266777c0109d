package io.timewheel;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The wall-clock times of a series, such as a cron expression gives. */
public interface Timetable {
  /** The time of the first run, or null for none. */
  @Nullable Instant first();

  /** The time of the run after the one that has just finished, or null to end the series. */
  @Nullable Instant next(Instant scheduled, Instant started, Instant finished);
}
