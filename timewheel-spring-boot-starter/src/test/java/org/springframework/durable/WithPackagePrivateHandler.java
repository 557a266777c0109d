package org.springframework.durable;

import io.timewheel.spring.durable.DurableHandler;

/** A proxy for a subclass in another package cannot intercept its method. */
public class WithPackagePrivateHandler {
  @DurableHandler("job")
  void handle(String key) {}
}
