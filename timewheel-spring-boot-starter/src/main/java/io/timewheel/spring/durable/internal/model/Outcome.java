package io.timewheel.spring.durable.internal.model;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** How a claim ended, and so what becomes of its timer. */
public sealed interface Outcome {
  /** One death is ordinary: a deploy, a lost machine. After two the timer may be the cause. */
  int CRASHES_TO_SUSPECT = 2;

  /** The last two of these happen with no other suspect beside it. */
  int CRASHES_TO_PARK = 4;

  /**
   * The timer's next state, or null if it is to be deleted. A cancel or a move during the run wins.
   */
  default @Nullable TimerState applyTo(TimerState claimed, Instant now) {
    if (claimed.status() == Status.CANCELLED) {
      return afterCancelled(claimed);
    }
    TimerState next = claimed.status() == Status.MOVED ? afterMoved(claimed) : after(claimed);
    return claimed.requested()
        ? requireNonNullElse(next, claimed.freshAt(now, null, null)).atOnce(now)
        : next;
  }

  /** The next state of a timer that nobody changed during the run. */
  @Nullable TimerState after(TimerState claimed);

  /** The same for a timer that was scheduled again during the run. */
  default @Nullable TimerState afterMoved(TimerState claimed) {
    return claimed.freshAt(claimed.dueAt(), claimed.plannedAt(), null);
  }

  /** The same for a timer that was cancelled during the run. */
  default @Nullable TimerState afterCancelled(TimerState claimed) {
    return null;
  }

  /**
   * The handler returned.
   *
   * @param catchUp whether a series also makes the runs whose times have passed
   */
  record Done(Instant at, boolean catchUp) implements Outcome {
    @Override
    public @Nullable TimerState after(TimerState claimed) {
      return claimed.recurrence() == null && claimed.nextAt() == null
          ? null
          : nextRun(claimed.succeeded(at), at, catchUp, null);
    }

    @Override
    public @Nullable TimerState afterMoved(TimerState claimed) {
      return Outcome.super.afterMoved(claimed.succeeded(at));
    }
  }

  /** A missed run of a series was left out. */
  record Skipped(Instant at) implements Outcome {
    @Override
    public TimerState after(TimerState claimed) {
      return nextRun(claimed, at, /* catchUp= */ false, claimed.lastError());
    }
  }

  /** The handler threw, and is to be tried again. */
  record Retry(Instant at, Instant retryAt, String error) implements Outcome {
    @Override
    public TimerState after(TimerState claimed) {
      return claimed.failed(Status.WAITING, retryAt, error, at);
    }
  }

  /** The handler threw in its last attempt. */
  record Exhausted(Instant at, boolean catchUp, String error) implements Outcome {
    @Override
    public TimerState after(TimerState claimed) {
      return claimed.recurrence() == null
          ? claimed.failed(Status.PARKED, at, error, at)
          : nextRun(claimed, at, catchUp, error);
    }
  }

  /** The handler asked for its timer to be parked. */
  record Parked(Instant at, String error) implements Outcome {
    @Override
    public TimerState after(TimerState claimed) {
      return claimed.failed(Status.PARKED, at, error, at);
    }
  }

  /** The handler was cut short through no fault of its own. Nothing counts against it. */
  record CutShort() implements Outcome {
    @Override
    public TimerState after(TimerState claimed) {
      return waiting(claimed.started(), claimed.crashes());
    }

    @Override
    public TimerState afterMoved(TimerState claimed) {
      return waiting(claimed, claimed.crashes());
    }
  }

  /**
   * The handler was not called.
   *
   * @param dueAt the time that the timer had when it was claimed
   */
  record Unstarted(Instant dueAt) implements Outcome {
    @Override
    public TimerState after(TimerState claimed) {
      return waiting(claimed, claimed.crashes());
    }

    @Override
    public TimerState afterMoved(TimerState claimed) {
      return after(claimed);
    }

    /** The caller of cancel was told that it came too late, so the run is still owed. */
    @Override
    public TimerState afterCancelled(TimerState claimed) {
      return claimed.unfinished(Status.CANCELLED, dueAt, claimed.crashes(), claimed.lastError());
    }
  }

  /** The instance stopped writing heartbeats. */
  record Crashed() implements Outcome {
    @Override
    public TimerState after(TimerState claimed) {
      int crashes = claimed.crashes() + 1;
      return crashes < CRASHES_TO_PARK
          ? waiting(claimed, crashes)
          : claimed.unfinished(
              Status.PARKED,
              claimed.dueAt(),
              crashes,
              crashes + " instances in a row died while running it");
    }

    @Override
    public TimerState afterMoved(TimerState claimed) {
      return after(claimed);
    }
  }

  private static TimerState waiting(TimerState claimed, int crashes) {
    Status status = crashes < CRASHES_TO_SUSPECT ? Status.WAITING : Status.SUSPECT;
    return claimed.unfinished(status, claimed.dueAt(), crashes, claimed.lastError());
  }

  private static TimerState nextRun(
      TimerState claimed, Instant endedAt, boolean catchUp, @Nullable String error) {
    if (claimed.nextAt() != null) {
      return claimed.freshAt(claimed.nextAt(), claimed.plannedAt(), error);
    }
    try {
      Recurrence recurrence = Recurrence.parse(requireNonNull(claimed.recurrence()));
      // A time that a caller has set may be any time at all, so nothing is made up from there.
      Instant next =
          catchUp && claimed.plannedAt() != null
              ? recurrence.nextWithNoneLeftOut(claimed.firstDueAt(), endedAt)
              : recurrence.next(claimed.firstDueAt(), endedAt);
      return claimed.freshAt(next, endedAt, error);
    } catch (RuntimeException unusable) {
      // Such as a zone that this JVM lacks. It must not fail the other outcomes of its transaction.
      return claimed.failed(Status.PARKED, endedAt, ErrorText.of(unusable), endedAt);
    }
  }
}
