package io.timewheel.spring.actuate;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.timewheel.spring.durable.DurableTimers.Counts;
import io.timewheel.spring.durable.internal.observe.DurableCounts;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Gauges of the durable timers, in all and by name. They are NaN while nothing can be counted. */
final class DurableMeters {
  private static final Map<String, ToLongFunction<Counts>> STATES =
      Map.of("pending", Counts::pending, "overdue", Counts::overdue, "parked", Counts::parked);
  private static final Counts NONE = new Counts(0, 0, 0);

  private final MeterRegistry registry;
  private final DurableCounts counts;
  private final Set<String> boundNames = ConcurrentHashMap.newKeySet();

  DurableMeters(MeterRegistry registry, DurableCounts counts) {
    this.registry = registry;
    this.counts = counts;
  }

  void bind() {
    STATES.forEach(
        (state, count) ->
            Gauge.builder("timewheel.durable." + state, () -> value(total(), count))
                .description("Durable timers of all instances that are " + state)
                .register(registry));
    counts.handledNames().forEach(this::bind);
  }

  private void bind(String name) {
    if (boundNames.add(name)) {
      STATES.forEach(
          (state, count) ->
              Gauge.builder("timewheel.durable.timers", () -> value(of(name), count))
                  .description("Durable timers of all instances, by name and state")
                  .tags("name", name, "state", state)
                  .register(registry));
    }
  }

  private @Nullable Counts total() {
    DurableCounts.Reading reading = read();
    return reading == null ? null : reading.total();
  }

  private @Nullable Counts of(String name) {
    DurableCounts.Reading reading = read();
    return reading == null || reading.byName() == null
        ? null
        : reading.byName().getOrDefault(name, NONE);
  }

  /** A name that has no handler here gets its gauges when a count first shows it. */
  private DurableCounts.@Nullable Reading read() {
    DurableCounts.Reading reading = counts.read();
    if (reading != null && reading.byName() != null) {
      reading.byName().keySet().forEach(this::bind);
    }
    return reading;
  }

  private static double value(@Nullable Counts counts, ToLongFunction<Counts> count) {
    return counts == null ? Double.NaN : (double) count.applyAsLong(counts);
  }
}
