package io.timewheel.spring.durable.internal;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** How a claim ended, and so what becomes of its timer. */
sealed interface Outcome {
  /** One death is ordinary: a deploy, a lost machine. After two the timer may be the cause. */
  int CRASHES_TO_SUSPECT = 2;

  /** The last two of these happen with no other suspect beside it. */
  int CRASHES_TO_PARK = 4;

  /** The timer's next state, or null if it is to be deleted. A cancel during the run wins. */
  default @Nullable TimerState applyTo(TimerState claimed) {
    return claimed.status() == Status.CANCELLED ? null : after(claimed);
  }

  /** The same for a timer that is running or moved. */
  @Nullable TimerState after(TimerState claimed);

  /** The handler returned. */
  record Done() implements Outcome {
    @Override
    public @Nullable TimerState after(TimerState claimed) {
      return claimed.status() == Status.MOVED ? waiting(claimed, 0) : null;
    }
  }

  /**
   * The handler threw.
   *
   * @param next waiting, or parked if it has no attempt left
   */
  record Failed(Status next, Instant at) implements Outcome {
    @Override
    public TimerState after(TimerState claimed) {
      return claimed.status() == Status.MOVED
          ? waiting(claimed, 0)
          : new TimerState(next, at, claimed.attempts() + 1, 0);
    }
  }

  /** The handler was not called, or was cut short by a shutdown. Nothing counts against it. */
  record GivenBack() implements Outcome {
    @Override
    public TimerState after(TimerState claimed) {
      return waiting(claimed, claimed.crashes());
    }
  }

  /** The instance stopped writing heartbeats. */
  record Crashed() implements Outcome {
    @Override
    public TimerState after(TimerState claimed) {
      int crashes = claimed.crashes() + 1;
      return crashes < CRASHES_TO_PARK
          ? waiting(claimed, crashes)
          : new TimerState(Status.PARKED, claimed.dueAt(), claimed.attempts(), crashes);
    }
  }

  private static TimerState waiting(TimerState claimed, int crashes) {
    Status status = crashes < CRASHES_TO_SUSPECT ? Status.WAITING : Status.SUSPECT;
    return new TimerState(status, claimed.dueAt(), claimed.attempts(), crashes);
  }
}
