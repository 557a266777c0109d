package io.timewheel.spring.durable.internal.observe;

import io.micrometer.observation.Observation;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.delivery.DeliveryObserver;
import io.timewheel.spring.durable.internal.model.Claim;
import io.timewheel.spring.durable.internal.model.TimerId;
import java.time.Instant;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** The observation of one delivery, open on its thread. An observer that fails changes nothing. */
final class ObservedDelivery implements DeliveryObserver.Started {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  private final TimerId id;
  private Observation observation = Observation.NOOP;
  private Observation.Scope scope = Observation.Scope.NOOP;

  ObservedDelivery(Observations observations, Claim claim, Instant now) {
    this.id = claim.id();
    guarded(
        () -> {
          observation = observations.startDelivery(claim, now);
          scope = observation.openScope();
        });
  }

  @Override
  public void end(String outcome, @Nullable Throwable failure) {
    observation.lowCardinalityKeyValue("outcome", outcome);
    if (failure != null) {
      guarded(() -> observation.error(failure));
    }
    guarded(scope::close);
    guarded(observation::stop);
  }

  private void guarded(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException | LinkageError failure) {
      logger.warn("Cannot observe the delivery of durable timer " + id, failure);
    }
  }
}
