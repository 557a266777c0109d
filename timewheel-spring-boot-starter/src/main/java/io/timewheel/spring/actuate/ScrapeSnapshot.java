package io.timewheel.spring.actuate;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.timewheel.WheelSnapshot;
import java.time.Clock;
import java.util.HashSet;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Shares one snapshot among the meters of a scrape. Micrometer does not say when a scrape begins,
 * but it reads each meter once. So a new snapshot is taken when a meter comes back for a second
 * reading, or the last one is more than a moment old.
 */
final class ScrapeSnapshot {
  private static final long MAX_AGE_MILLIS = 100;

  private final Supplier<WheelSnapshot> source;
  private final LongSupplier nanoTime;
  private final Supplier<Clock> schedulerClock;

  @GuardedBy("this")
  private final Set<Object> readers = new HashSet<>();

  @GuardedBy("this")
  private @Nullable WheelSnapshot snapshot;

  @GuardedBy("this")
  private long takenNanos;

  /** The same by the scheduler's clock, which a test may have moved. */
  @GuardedBy("this")
  private long takenMillis;

  ScrapeSnapshot(
      Supplier<WheelSnapshot> source, LongSupplier nanoTime, Supplier<Clock> schedulerClock) {
    this.source = source;
    this.nanoTime = nanoTime;
    this.schedulerClock = schedulerClock;
  }

  /** Reads one meter's value. The function itself identifies the meter. */
  synchronized double read(ToDoubleFunction<WheelSnapshot> meter) {
    long nanos = nanoTime.getAsLong();
    long millis = schedulerClock.get().millis();
    if (snapshot == null
        || readers.contains(meter)
        || nanos - takenNanos > MILLISECONDS.toNanos(MAX_AGE_MILLIS)
        || Math.abs(millis - takenMillis) > MAX_AGE_MILLIS) {
      snapshot = source.get();
      takenNanos = nanos;
      takenMillis = millis;
      readers.clear();
    }
    readers.add(meter);
    return meter.applyAsDouble(snapshot);
  }
}
