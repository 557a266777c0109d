package io.timewheel.spring.durable.internal;

import io.timewheel.spring.durable.DurableTimer;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.TimerParkedEvent;
import java.util.function.Supplier;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.ApplicationEventPublisher;

/** What durable timers use of the application, besides its database and its handlers. */
public record Application(
    Supplier<PayloadCodec> codec,
    Observations observations,
    ApplicationEventPublisher events,
    OwnThreads threads) {
  /** Announces a parked timer. A listener that fails is only logged. */
  void announce(DurableTimer parked) {
    try {
      events.publishEvent(new TimerParkedEvent(parked));
    } catch (RuntimeException failure) {
      LogFactory.getLog(DurableTimers.class)
          .error(
              "A listener failed on the parking of durable timer "
                  + new TimerId(parked.name(), parked.key()),
              failure);
    }
  }
}
