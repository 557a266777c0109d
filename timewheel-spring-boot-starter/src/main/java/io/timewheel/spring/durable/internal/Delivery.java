package io.timewheel.spring.durable.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.spring.durable.DurableAttempt;
import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.ParkTimerException;
import io.timewheel.spring.durable.RetryTimerException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Gives a claimed timer to its handler, and decides the outcome. */
final class Delivery {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  private final Handlers handlers;
  private final Application application;
  private final Function<String, Policy> policies;
  private final Timing timing;
  private final ScheduledExecutorService timeouts;
  private final BooleanSupplier stopping;

  Delivery(
      Handlers handlers,
      Application application,
      Function<String, Policy> policies,
      Timing timing,
      ScheduledExecutorService timeouts,
      BooleanSupplier stopping) {
    this.handlers = handlers;
    this.application = application;
    this.policies = policies;
    this.timing = timing;
    this.timeouts = timeouts;
    this.stopping = stopping;
  }

  /** Always finishes the run, since nothing else would end its claim while this instance lives. */
  void deliver(Run run) {
    Claim claim = run.claim;
    Outcome outcome = new Outcome.GivenBack();
    try {
      ObservedDelivery observed =
          new ObservedDelivery(application.observations(), claim, timing.clock().instant());
      Throwable failure = null;
      try {
        failure = call(run);
        outcome =
            failure == null
                ? new Outcome.Done(timing.clock().instant())
                : afterFailure(run, failure);
      } finally {
        observed.end(tag(outcome, run), failure);
      }
      outcome = withDeclaredSchedule(claim, outcome);
    } finally {
      run.finish(outcome);
    }
  }

  private Outcome withDeclaredSchedule(Claim claim, Outcome outcome) {
    DeclaredSchedule schedule = handlers.get(claim.id().name()).schedule;
    String stored = claim.state().recurrence();
    if (schedule == null || stored == null || !claim.id().key().equals(DurableScheduled.KEY)) {
      return outcome;
    }
    String declared = schedule.recurrence(timing.clock().getZone()).text();
    if (declared.equals(stored)) {
      return outcome;
    }
    logger.warn(
        "Durable timer "
            + claim.id()
            + " ran on the schedule '"
            + stored
            + "' of another instance, and goes back to '"
            + declared
            + "'");
    return new Outcome.Redeclared(outcome, stored, declared);
  }

  /**
   * Returns the failure, or null. A handler that was interrupted has failed even if it returns,
   * since that is how many answer an interrupt.
   */
  private @Nullable Throwable call(Run run) {
    Claim claim = run.claim;
    Policy policy = policies.apply(claim.id().name());
    var attempt =
        new DurableAttempt(
            claim.state().attempts() + 1, policy.maxAttempts(), claim.state().firstDueAt());
    Duration limit = policy.timeout();
    Future<?> timeout = null;
    Throwable failure = null;
    if (!run.enterHandler()) {
      return new CancellationException("The run was given up before the handler was called");
    }
    try {
      if (limit != null) {
        timeout =
            timeouts.schedule(
                () -> run.interrupt(Run.Interruption.TIMEOUT), limit.toNanos(), NANOSECONDS);
      }
      handlers.get(claim.id().name()).call(claim, attempt, application.codec().get());
    } catch (Throwable thrown) {
      failure = thrown;
    }
    Run.Interruption interruption = run.leaveHandler();
    if (timeout != null) {
      timeout.cancel(false);
    }
    if (interruption == null) {
      return failure;
    }
    return new TimeoutException(
            switch (interruption) {
              case TIMEOUT ->
                  "The handler was interrupted at its timeout of "
                      + requireNonNull(limit).toMillis()
                      + " ms";
              case SHUTDOWN -> "The handler was interrupted by the shutdown";
              case SILENCE ->
                  "The handler was interrupted, because the pool had no connection for a heartbeat";
            })
        .initCause(failure);
  }

  private Outcome afterFailure(Run run, Throwable failure) {
    Claim claim = run.claim;
    String timer = "Durable timer " + claim.id();
    boolean asked = failure instanceof ParkTimerException || failure instanceof RetryTimerException;
    if (stopping.getAsBoolean() && !asked) {
      logger.info(timer + " failed during shutdown and will run again", failure);
      return new Outcome.GivenBack();
    }
    if (run.isSilenced() && !asked) {
      logger.warn(timer + " was cut short and will run again", failure);
      return new Outcome.GivenBack();
    }
    Policy policy = policies.apply(claim.id().name());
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
      return new Outcome.Exhausted(now, error);
    }
    if (failure instanceof RetryTimerException retry) {
      Instant retryAt = DueTimes.afterAtMost(now, retry.delayFrom(now));
      logger.info(failed + " and asked to be retried at " + retryAt + ": " + error);
      return new Outcome.Retry(retryAt, error);
    }
    logger.warn(failed, failure);
    Instant retryAt =
        DueTimes.afterAtMost(now, policy.delayAfter(failures, timing.jitter().getAsDouble()));
    return new Outcome.Retry(byNextRun(claim, now, retryAt), error);
  }

  /** Backoff must not make a series run less often than its expression says. */
  private static Instant byNextRun(Claim claim, Instant now, Instant retryAt) {
    String recurrence = claim.state().recurrence();
    try {
      return recurrence == null
          ? retryAt
          : Collections.min(List.of(retryAt, Recurrence.parse(recurrence).nextAfter(now)));
    } catch (RuntimeException unusable) {
      return retryAt; // The timer is parked for this when its run is over.
    }
  }

  private static String tag(Outcome outcome, Run run) {
    if (outcome instanceof Outcome.Done) {
      return "success";
    }
    if (outcome instanceof Outcome.Retry) {
      return "retry";
    }
    if (outcome instanceof Outcome.GivenBack) {
      return run.isSilenced() ? "silenced" : "shutdown";
    }
    return outcome instanceof Outcome.Exhausted && run.claim.state().recurrence() != null
        ? "exhausted"
        : "parked";
  }
}
