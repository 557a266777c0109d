package io.timewheel.spring.durable.internal.handler;

import io.timewheel.spring.durable.DurableRun;
import io.timewheel.spring.durable.internal.model.TimerState;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rules for the timers of one name.
 *
 * @param retryDelay the wait after the first failure, which doubles up to ten minutes
 * @param concurrency the most that run at once on this instance
 * @param timeout after how long a handler is interrupted, or null for never
 */
public record Policy(
    int maxAttempts,
    Duration retryDelay,
    int concurrency,
    @Nullable Duration timeout,
    History history,
    MissedRuns missedRuns) {
  private static final Duration MAX_DOUBLED_DELAY = Duration.ofMinutes(10);

  /** Which runs the history keeps. */
  public enum History {
    /** Every run of a recurring timer, and every attempt that did not succeed. */
    DEFAULT,
    /** Every attempt. */
    ALL,
    /** Nothing. */
    NONE
  }

  /** What becomes of the runs that came due during a pause, or while every instance was down. */
  public enum MissedRuns {
    /** One run makes up for them. */
    ONCE,
    /** They are left out. */
    SKIP,
    /** Each is made. */
    ALL
  }

  /** Whether the history keeps a run of this timer. */
  public boolean keeps(DurableRun.Outcome outcome, TimerState timer) {
    return history == History.ALL
        || (history == History.DEFAULT
            && (timer.recurrence() != null || outcome != DurableRun.Outcome.SUCCEEDED));
  }

  /** Whether every missed run is made. */
  public boolean catchesUp() {
    return missedRuns == MissedRuns.ALL;
  }

  /** Whether no missed run is made. */
  public boolean skipsMissedRuns() {
    return missedRuns == MissedRuns.SKIP;
  }

  /**
   * The wait before the next attempt.
   *
   * @param jitter from 0 to 1. It adds up to a quarter, so that timers which failed together do not
   *     come back together
   */
  public Duration delayAfter(int failures, double jitter) {
    Duration doubled = retryDelay.multipliedBy(1L << Math.min(failures - 1, 30));
    Duration delay =
        Collections.max(List.of(retryDelay, Collections.min(List.of(doubled, MAX_DOUBLED_DELAY))));
    return delay.plusNanos((long) (delay.toNanos() * jitter / 4));
  }
}
