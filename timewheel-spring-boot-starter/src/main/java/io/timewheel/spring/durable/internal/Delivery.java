package io.timewheel.spring.durable.internal;

import io.timewheel.spring.durable.DurableTimers;
import java.time.InstantSource;
import java.util.function.BooleanSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Gives a claimed timer to its handler, and decides the outcome. */
final class Delivery {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  private final Handlers handlers;
  private final PayloadCodec codec;
  private final DurableSettings settings;
  private final InstantSource clock;
  private final BooleanSupplier stopping;

  Delivery(
      Handlers handlers,
      PayloadCodec codec,
      DurableSettings settings,
      InstantSource clock,
      BooleanSupplier stopping) {
    this.handlers = handlers;
    this.codec = codec;
    this.settings = settings;
    this.clock = clock;
    this.stopping = stopping;
  }

  /** Always finishes the run, since nothing else would end its claim while this instance lives. */
  void deliver(Run run) {
    Claim claim = run.claim;
    Outcome outcome = new Outcome.GivenBack();
    try {
      handlers.get(claim.id().name()).call(claim.id().key(), claim.payload(), codec);
      outcome = new Outcome.Done();
    } catch (Throwable failure) {
      if (stopping.getAsBoolean()) {
        logger.info(
            "Durable timer '" + claim.id().name() + "' failed during shutdown and will run again",
            failure);
      } else {
        Outcome.Failed failed = afterFailure(claim);
        outcome = failed;
        log(claim, failed, failure);
      }
    } finally {
      run.finish(outcome);
    }
  }

  private Outcome.Failed afterFailure(Claim claim) {
    Policy policy = settings.policyOf(claim.id().name());
    int failures = claim.state().attempts() + 1;
    return failures < policy.maxAttempts()
        ? new Outcome.Failed(Status.WAITING, clock.instant().plus(policy.delayAfter(failures)))
        : new Outcome.Failed(Status.PARKED, clock.instant());
  }

  private void log(Claim claim, Outcome.Failed outcome, Throwable failure) {
    String name = claim.id().name();
    String attempt =
        "Durable timer '"
            + name
            + "' failed in attempt "
            + (claim.state().attempts() + 1)
            + " of "
            + settings.policyOf(name).maxAttempts();
    if (outcome.next() == Status.PARKED) {
      logger.error(attempt + " and is parked: see DurableTimers.retry", failure);
    } else {
      logger.warn(attempt, failure);
    }
  }
}
