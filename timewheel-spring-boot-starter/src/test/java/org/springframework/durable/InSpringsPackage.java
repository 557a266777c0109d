package org.springframework.durable;

import io.timewheel.spring.durable.DurableHandler;
import java.util.function.Consumer;

/** A handler in a package such as Spring's own sample applications have. */
public final class InSpringsPackage {
  private final Consumer<String> onCall;

  public InSpringsPackage(Consumer<String> onCall) {
    this.onCall = onCall;
  }

  @DurableHandler("spring")
  void handle(String key) {
    onCall.accept(key);
  }
}
