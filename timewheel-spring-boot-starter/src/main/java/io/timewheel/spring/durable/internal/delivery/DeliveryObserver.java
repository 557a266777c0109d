package io.timewheel.spring.durable.internal.delivery;

import io.timewheel.spring.durable.internal.model.Claim;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Watches each call of a handler, on its thread. It must not throw. */
public interface DeliveryObserver {
  /** The handler is about to be called. */
  Started start(Claim claim, Instant now);

  /** One call that is being watched. */
  interface Started {
    /** The call has ended. The outcome is the value of a meter's tag. */
    void end(String outcome, @Nullable Throwable failure);
  }
}
