package io.timewheel;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;

/** A timetable with a fixed step. */
record Every(Clock clock, Duration step) implements Timetable {
  @Override
  public Instant first() {
    return clock.instant().plus(step);
  }

  @Override
  public Instant next(Instant scheduled, Instant started, Instant finished) {
    return scheduled.plus(step);
  }
}
