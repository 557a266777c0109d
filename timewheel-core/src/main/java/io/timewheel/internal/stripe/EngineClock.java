package io.timewheel.internal.stripe;

import static io.timewheel.internal.wheel.Geometry.saturatedAdd;

import io.timewheel.internal.wheel.Geometry;
import java.util.function.LongSupplier;

/** Nanoseconds since the engine was built, which never wrap, and the ticks that they fall in. */
public final class EngineClock {
  private final LongSupplier nanoTime;
  private final long originNanos;
  private final long tickNanos;

  public EngineClock(LongSupplier nanoTime, long tickNanos) {
    this.nanoTime = nanoTime;
    this.originNanos = nanoTime.getAsLong();
    this.tickNanos = tickNanos;
  }

  /**
   * The deadline that a delay leads to. A negative delay counts as none, and a huge one as never.
   */
  public static long after(long nowNanos, long delayNanos) {
    return saturatedAdd(nowNanos, Math.max(0, delayNanos));
  }

  public long nowNanos() {
    return nanoTime.getAsLong() - originNanos;
  }

  public long tickNanos() {
    return tickNanos;
  }

  /** The tick that a deadline belongs to: the first one that does not end before it. */
  public long tickOf(long deadlineNanos) {
    return Geometry.tickOf(deadlineNanos, tickNanos);
  }

  /** The last tick that has ended by this time. */
  public long lastEndedTick(long nanos) {
    return nanos / tickNanos;
  }

  public long endOf(long tick) {
    return Geometry.endOf(tick, tickNanos);
  }
}
