package io.timewheel.internal.stripe;

import io.timewheel.internal.wheel.Wheel;
import io.timewheel.internal.worker.Engine;

/** Lets tests in other packages look at the wheel behind a stripe. */
public final class Wheels {
  private Wheels() {}

  public static Wheel ofCurrentThread(Engine engine) {
    return engine.stripes().ofCurrentThread().wheel;
  }
}
