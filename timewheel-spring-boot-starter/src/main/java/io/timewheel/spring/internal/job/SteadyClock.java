package io.timewheel.spring.internal.job;

import io.timewheel.ManualTime;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/** The wheel's monotonic time, as a clock. Only differences between its readings count. */
final class SteadyClock extends Clock {
  private final @Nullable ManualTime manual;
  private final long originNanos;

  /** Follows manual time if there is one, and otherwise {@link System#nanoTime}. */
  SteadyClock(@Nullable ManualTime manual) {
    this.manual = manual;
    this.originNanos = manual == null ? System.nanoTime() : manual.nanoTime();
  }

  /** What {@link #instant} shows at a reading of {@link #nanos}. */
  static Instant instantAt(long nanos) {
    return Instant.ofEpochSecond(0, nanos);
  }

  long nanos() {
    return (manual == null ? System.nanoTime() : manual.nanoTime()) - originNanos;
  }

  boolean isManual() {
    return manual != null;
  }

  @Override
  public Instant instant() {
    return instantAt(nanos());
  }

  @Override
  public ZoneId getZone() {
    return ZoneOffset.UTC;
  }

  @Override
  public Clock withZone(ZoneId zone) {
    throw new UnsupportedOperationException("A steady clock shows no time of day");
  }
}
