package io.timewheel.spring.durable.internal.observe;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.beans.factory.ObjectProvider;

/** Records how late each delivery of a durable timer starts. */
public final class DurableLatenessMeter implements ObservationHandler<Observations.Delivered> {
  private final ObjectProvider<MeterRegistry> registries;
  private final Map<String, Optional<Timer>> byName = new ConcurrentHashMap<>();

  /** The registry is first asked for at the first delivery. */
  public DurableLatenessMeter(ObjectProvider<MeterRegistry> registries) {
    this.registries = registries;
  }

  @Override
  public boolean supportsContext(Observation.Context context) {
    return context instanceof Observations.Delivered;
  }

  @Override
  public void onStart(Observations.Delivered delivery) {
    byName
        .computeIfAbsent(delivery.timerName(), this::register)
        .ifPresent(timer -> timer.record(delivery.lateness()));
  }

  private Optional<Timer> register(String name) {
    return Optional.ofNullable(registries.getIfUnique())
        .map(
            Timer.builder("timewheel.durable.lateness")
                    .description(
                        "Time from when a durable timer is due to the start of its handler")
                    .tag("name", name)
                ::register);
  }
}
