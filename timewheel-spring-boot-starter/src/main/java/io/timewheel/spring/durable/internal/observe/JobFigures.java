package io.timewheel.spring.durable.internal.observe;

import static java.util.Objects.requireNonNullElse;

import io.timewheel.spring.durable.DurableRun;
import io.timewheel.spring.durable.internal.model.CronRecurrence;
import io.timewheel.spring.durable.internal.model.IntervalRecurrence;
import io.timewheel.spring.durable.internal.model.Recurrence;
import io.timewheel.spring.durable.internal.model.Status;
import io.timewheel.spring.durable.internal.model.TimerState;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.format.annotation.DurationFormat;
import org.springframework.format.datetime.standard.DurationFormatterUtils;

/**
 * A {@code DurableScheduled} job at one moment.
 *
 * @param recentRuns the latest first
 */
public record JobFigures(
    String name,
    Instant time,
    TimerState timer,
    boolean paused,
    @Nullable DurableProblem problem,
    List<DurableRun> recentRuns) {

  /** What a job is doing. All but the last are as for a job in memory. */
  public enum State {
    SCHEDULED,
    WAITING,
    RUNNING,
    PAUSED,
    PARKED
  }

  /** What it is doing. */
  public State state() {
    if (timer.holder() != null) {
      return State.RUNNING;
    }
    if (timer.status() == Status.PARKED) {
      return State.PARKED;
    }
    if (paused && !timer.isAtOnce()) {
      return State.PAUSED;
    }
    return timer.dueAt().isAfter(time) ? State.SCHEDULED : State.WAITING;
  }

  /** Its next run or attempt. Null if there is none, or it depends on when this run ends. */
  public @Nullable Instant nextRun() {
    return switch (state()) {
      case SCHEDULED, WAITING -> timer.isAtOnce() ? timer.firstDueAt() : timer.dueAt();
      case RUNNING -> paused ? null : afterThisRun();
      case PAUSED, PARKED -> null;
    };
  }

  /** In the words that are used for a job in memory. */
  public String schedule() {
    Recurrence recurrence = recurrence();
    if (recurrence instanceof CronRecurrence cron) {
      return "cron "
          + cron.cron()
          + " in "
          + cron.zone().normalized().getId().replaceAll("^Z$", "UTC");
    }
    if (recurrence instanceof IntervalRecurrence interval) {
      String period =
          DurationFormatterUtils.print(interval.period(), DurationFormat.Style.COMPOSITE);
      return interval.fixedRate() ? "every " + period : period + " after each run";
    }
    return requireNonNullElse(timer.recurrence(), "once");
  }

  private @Nullable Instant afterThisRun() {
    if (timer.status() == Status.MOVED) {
      return timer.dueAt();
    }
    if (timer.nextAt() != null) {
      return timer.nextAt();
    }
    Recurrence recurrence = recurrence();
    return recurrence == null
            || (recurrence instanceof IntervalRecurrence each && !each.fixedRate())
        ? null
        : recurrence.next(timer.firstDueAt(), time);
  }

  private @Nullable Recurrence recurrence() {
    try {
      return timer.recurrence() == null ? null : Recurrence.parse(timer.recurrence());
    } catch (RuntimeException unusable) {
      return null; // Such as a zone that this JVM lacks.
    }
  }
}
