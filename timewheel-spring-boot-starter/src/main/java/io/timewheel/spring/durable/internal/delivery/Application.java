package io.timewheel.spring.durable.internal.delivery;

import io.timewheel.spring.durable.DurableTimer;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.TimerParkedEvent;
import io.timewheel.spring.durable.internal.handler.DurableSettings;
import io.timewheel.spring.durable.internal.handler.Handlers;
import io.timewheel.spring.durable.internal.handler.PayloadCodec;
import io.timewheel.spring.durable.internal.model.OwnThreads;
import io.timewheel.spring.durable.internal.model.TimerId;
import java.util.function.Supplier;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.ApplicationEventPublisher;

/** What delivery uses of the application, besides its database. */
public record Application(
    Handlers handlers,
    DurableSettings settings,
    Supplier<PayloadCodec> codec,
    DeliveryObserver observer,
    ApplicationEventPublisher events,
    OwnThreads threads) {

  /** Announces a parked timer. A listener that fails is only logged. */
  public void announce(DurableTimer parked) {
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
