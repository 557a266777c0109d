package io.timewheel.spring.durable.internal;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a claim ended, and so what becomes of its timer. */
sealed interface Outcome {
  /** One death is ordinary: a deploy, a lost machine. After two the timer may be the cause. */
  int CRASHES_TO_SUSPECT = 2;

  /** The last two of these happen with no other suspect beside it. */
  int CRASHES_TO_PARK = 4;

  /**
   * The timer's next state, or null if it is to be deleted. A cancel or a move during the run wins.
   */
  default @Nullable TimerState applyTo(TimerState claimed) {
    return switch (claimed.status()) {
      case CANCELLED -> null;
      case MOVED -> afterMoved(claimed);
      default -> after(claimed);
    };
  }

  /** The same for a timer that nobody changed during the run. */
  @Nullable TimerState after(TimerState claimed);

  /** The same for a timer that was scheduled again during the run. */
  default @Nullable TimerState afterMoved(TimerState claimed) {
    return claimed.freshAt(claimed.dueAt(), null);
  }

  /** The handler returned. */
  record Done(Instant at) implements Outcome {
    @Override
    public @Nullable TimerState after(TimerState claimed) {
      return claimed.recurrence() == null ? null : nextRun(claimed, at, null);
    }
  }

  /** The handler threw, and is to be tried again. */
  record Retry(Instant retryAt, String error) implements Outcome {
    @Override
    public TimerState after(TimerState claimed) {
      return claimed.failed(Status.WAITING, retryAt, error);
    }
  }

  /** The handler threw in its last attempt. */
  record Exhausted(Instant at, String error) implements Outcome {
    @Override
    public TimerState after(TimerState claimed) {
      return claimed.recurrence() == null
          ? claimed.failed(Status.PARKED, at, error)
          : nextRun(claimed, at, error);
    }
  }

  /** The handler asked for its timer to be parked. */
  record Parked(Instant at, String error) implements Outcome {
    @Override
    public TimerState after(TimerState claimed) {
      return claimed.failed(Status.PARKED, at, error);
    }
  }

  /**
   * The run of a method that declares another schedule than the stored one, which an instance of
   * another version has left behind. The method's counts, unless it was stored anew during the run.
   */
  record Redeclared(Outcome outcome, String stored, String declared) implements Outcome {
    @Override
    public @Nullable TimerState after(TimerState claimed) {
      return outcome.after(
          stored.equals(claimed.recurrence()) ? claimed.recurring(declared) : claimed);
    }

    @Override
    public @Nullable TimerState afterMoved(TimerState claimed) {
      return outcome.afterMoved(claimed);
    }
  }

  /** The handler was not called, or was cut short by a shutdown. Nothing counts against it. */
  record GivenBack() implements Outcome {
    @Override
    public TimerState after(TimerState claimed) {
      return waiting(claimed, claimed.crashes());
    }

    @Override
    public TimerState afterMoved(TimerState claimed) {
      return after(claimed);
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
              Status.PARKED, crashes, crashes + " instances in a row died while running it");
    }

    @Override
    public TimerState afterMoved(TimerState claimed) {
      return after(claimed);
    }
  }

  private static TimerState waiting(TimerState claimed, int crashes) {
    Status status = crashes < CRASHES_TO_SUSPECT ? Status.WAITING : Status.SUSPECT;
    return claimed.unfinished(status, crashes, claimed.lastError());
  }

  /** Counts from the end of the run, so that runs never overlap and missed ones do not pile up. */
  private static TimerState nextRun(TimerState claimed, Instant endedAt, @Nullable String error) {
    try {
      Recurrence recurrence = Recurrence.parse(requireNonNull(claimed.recurrence()));
      return claimed.freshAt(
          recurrence.nextAfter(Collections.max(List.of(endedAt, claimed.dueAt()))), error);
    } catch (RuntimeException unusable) {
      // Such as a zone that this JVM lacks. It must not fail the other outcomes of its transaction.
      return claimed.failed(Status.PARKED, endedAt, ErrorText.of(unusable));
    }
  }
}
