package io.timewheel.internal.task;

import static io.timewheel.internal.wheel.Geometry.NEVER;

import io.timewheel.internal.stripe.EngineClock;
import java.time.Clock;
import java.time.Instant;

/** Turns instants of a wall clock into times of the engine. */
public final class Instants {
  private static final long MAX_SECONDS = Long.MAX_VALUE / 1_000_000_000 - 1;
  private static final long RECENT_NANOS = 100_000;
  private static final Class<?> SYSTEM_CLOCK = Clock.systemUTC().getClass();

  /**
   * Both clocks at one moment. The wall clock was read first, so any error is on the late side.
   *
   * @param inStream whether the readings before these were recent too
   */
  private record Readings(long epochSecond, int nano, long engineNanos, boolean inStream) {}

  private final EngineClock engineClock;
  private final boolean onSystemTime;
  private volatile Readings last = new Readings(0, 0, -NEVER / 2, false);

  public Instants(EngineClock engineClock, boolean onSystemTime) {
    this.engineClock = engineClock;
    this.onSystemTime = onSystemTime;
  }

  /** The nanoseconds from one instant to another, saturating, with nothing allocated. */
  public static long nanosBetween(Instant from, Instant to) {
    return nanosBetween(from.getEpochSecond(), from.getNano(), to);
  }

  /**
   * The engine's time, given what the clock showed just now. Reading a clock is a quarter of the
   * cost of a timeout, so in a stream of calls it is worked out from a recent pair of readings. A
   * wall clock that has been set is no longer near that pair, and both are read again.
   */
  public long engineNanosAt(Instant wall, Clock clock) {
    if (!onSystemTime || clock.getClass() != SYSTEM_CLOCK) {
      return engineClock.nowNanos();
    }
    Readings recent = last;
    long sinceNanos = nanosBetween(recent.epochSecond, recent.nano, wall);
    if (recent.inStream && sinceNanos >= 0 && sinceNanos < RECENT_NANOS) {
      return recent.engineNanos + sinceNanos;
    }
    long nowNanos = engineClock.nowNanos();
    boolean inStream = nowNanos - recent.engineNanos < 2 * RECENT_NANOS;
    last = new Readings(wall.getEpochSecond(), wall.getNano(), nowNanos, inStream);
    return nowNanos;
  }

  private static long nanosBetween(long epochSecond, int nano, Instant to) {
    long seconds = to.getEpochSecond() - epochSecond;
    if (Math.abs(seconds) > MAX_SECONDS) {
      return seconds > 0 ? Long.MAX_VALUE : Long.MIN_VALUE;
    }
    return seconds * 1_000_000_000 + (to.getNano() - nano);
  }
}
