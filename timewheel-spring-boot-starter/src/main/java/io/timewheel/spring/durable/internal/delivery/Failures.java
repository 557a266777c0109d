package io.timewheel.spring.durable.internal.delivery;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.ParkTimerException;
import io.timewheel.spring.durable.RetryTimerException;
import io.timewheel.spring.durable.internal.handler.Policy;
import io.timewheel.spring.durable.internal.model.Claim;
import io.timewheel.spring.durable.internal.model.DueTimes;
import io.timewheel.spring.durable.internal.model.ErrorText;
import io.timewheel.spring.durable.internal.model.Outcome;
import io.timewheel.spring.durable.internal.model.Recurrence;
import io.timewheel.spring.durable.internal.model.TimerState;
import io.timewheel.spring.durable.internal.model.Timing;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Decides what follows a failed attempt, and logs it. */
final class Failures {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  private final Timing timing;
  private final BooleanSupplier stopping;

  Failures(Timing timing, BooleanSupplier stopping) {
    this.timing = timing;
    this.stopping = stopping;
  }

  Outcome decide(Run run, Policy policy, Throwable failure) {
    Claim claim = run.claim;
    String timer = "Durable timer " + claim.id();
    boolean asked = failure instanceof ParkTimerException || failure instanceof RetryTimerException;
    if (stopping.getAsBoolean() && !asked) {
      logger.info(timer + " failed during shutdown and will run again", failure);
      return new Outcome.CutShort();
    }
    if (run.interruption() == Run.Interruption.SILENCE && !asked) {
      logger.warn(timer + " was cut short and will run again", failure);
      return new Outcome.CutShort();
    }
    int failures = claim.state().attempts() + 1;
    String failed = timer + " failed in attempt " + failures + " of " + policy.maxAttempts();
    String parked = failed + " and is parked: see DurableTimers.retry";
    String error = ErrorText.of(failure);
    Instant now = timing.clock().instant();
    if (failure instanceof ParkTimerException) {
      logger.error(parked, failure);
      return new Outcome.Parked(now, error);
    }
    if (failures >= policy.maxAttempts()) {
      logger.error(
          claim.state().recurrence() == null ? parked : failed + " and waits for its next run",
          failure);
      return new Outcome.Exhausted(now, policy.catchesUp(), error);
    }
    if (failure instanceof RetryTimerException retry) {
      Instant retryAt = DueTimes.afterAtMost(now, retry.delayFrom(now));
      logger.info(failed + " and asked to be retried at " + retryAt + ": " + error);
      return new Outcome.Retry(now, retryAt, error);
    }
    logger.warn(failed, failure);
    Instant retryAt =
        DueTimes.afterAtMost(now, policy.delayAfter(failures, timing.jitter().getAsDouble()));
    return new Outcome.Retry(now, byNextRun(claim.state(), now, retryAt), error);
  }

  /** Backoff must not make a series run less often than its schedule says. */
  private static Instant byNextRun(TimerState state, Instant now, Instant retryAt) {
    String recurrence = state.recurrence();
    try {
      return recurrence == null
          ? retryAt
          : Collections.min(
              List.of(retryAt, Recurrence.parse(recurrence).next(state.firstDueAt(), now)));
    } catch (RuntimeException unusable) {
      return retryAt; // The timer is parked for this when its run is over.
    }
  }
}
