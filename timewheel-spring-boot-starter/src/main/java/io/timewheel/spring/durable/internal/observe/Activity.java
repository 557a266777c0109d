package io.timewheel.spring.durable.internal.observe;

import io.timewheel.spring.durable.internal.model.FigureRows;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The figures that indexes give quickly, however many timers wait.
 *
 * @param names every name that is known to have a timer, a pause or a handler here
 */
record Activity(Instant time, Map<String, JobFigures> jobs, Map<String, Activity.OfName> names) {
  /**
   * One name.
   *
   * @param claim one that is stuck, or else the oldest. Null if nothing runs
   */
  record OfName(
      Handling handling,
      boolean paused,
      long running,
      long overdue,
      long parked,
      FigureRows.@Nullable Claimed claim,
      boolean stuck) {
    static final OfName IDLE = new OfName(Handling.NONE, false, 0, 0, 0, null, false);
  }

  /** What this instance has for a name. */
  enum Handling {
    NONE,
    HANDLER,
    JOB
  }
}
