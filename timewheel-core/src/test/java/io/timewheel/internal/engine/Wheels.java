package io.timewheel.internal.engine;

import io.timewheel.internal.wheel.Wheel;

/** Lets tests in other packages look at the wheel behind a stripe. */
public final class Wheels {
  private Wheels() {}

  public static Wheel ofCurrentThread(Engine engine) {
    return engine.stripes().ofCurrentThread().wheel;
  }
}
