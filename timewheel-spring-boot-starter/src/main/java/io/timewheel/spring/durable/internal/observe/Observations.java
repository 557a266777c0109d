package io.timewheel.spring.durable.internal.observe;

import static java.util.Objects.requireNonNull;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.Kind;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import io.timewheel.spring.durable.internal.delivery.DeliveryObserver;
import io.timewheel.spring.durable.internal.model.Claim;
import io.timewheel.spring.durable.internal.model.TimerId;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * Observes the setting and the delivery of timers, as the sending and the receiving of a message.
 * The headers that the application's tracer adds to it are stored with the timer, one on each line.
 */
public final class Observations implements DeliveryObserver {
  private static final int MAX_TRACE_CONTEXT_LENGTH = 1000;

  private final Supplier<ObservationRegistry> registry;

  /** The context of one delivery. */
  public static final class Delivered extends ReceiverContext<Map<String, String>> {
    private final String timerName;
    private final Duration lateness;

    private Delivered(Claim claim, Duration lateness) {
      super(Map::get, Kind.CONSUMER);
      this.timerName = claim.id().name();
      this.lateness = lateness;
      setCarrier(headers(claim.traceContext()));
    }

    /** The name of the timer. */
    public String timerName() {
      return timerName;
    }

    /** The time from when this attempt was due to its start. */
    public Duration lateness() {
      return lateness;
    }
  }

  /** The registry is first asked for when there is something to observe. */
  public Observations(Supplier<ObservationRegistry> registry) {
    this.registry = registry;
  }

  /** Observes a write, which is given the trace context to store. */
  public <T> T scheduling(String name, Function<@Nullable String, T> write) {
    Map<String, String> headers = new LinkedHashMap<>();
    SenderContext<Map<String, String>> context =
        new SenderContext<>((carrier, header, value) -> headers.put(header, value), Kind.PRODUCER);
    context.setCarrier(headers);
    Supplier<T> observed = () -> write.apply(text(headers));
    return requireNonNull(
        Observation.createNotStarted("timewheel.durable.schedule", () -> context, registry.get())
            .contextualName("schedule " + name)
            .lowCardinalityKeyValue("name", name)
            .observe(observed));
  }

  @Override
  public Started start(Claim claim, Instant now) {
    return new ObservedDelivery(this, claim, now);
  }

  Observation startDelivery(Claim claim, Instant now) {
    Duration lateness =
        claim.state().isAtOnce() ? Duration.ZERO : Duration.between(claim.state().dueAt(), now);
    return Observation.createNotStarted(
            "timewheel.durable.delivery", () -> new Delivered(claim, lateness), registry.get())
        .contextualName("deliver " + claim.id().name())
        .lowCardinalityKeyValue("name", claim.id().name())
        .lowCardinalityKeyValue("outcome", "unknown")
        .highCardinalityKeyValue("attempt", Integer.toString(claim.state().attempts() + 1))
        .highCardinalityKeyValue("lateness.ms", Long.toString(lateness.toMillis()))
        .start();
  }

  /** Leaves out a header that does not fit, such as large baggage. */
  private static @Nullable String text(Map<String, String> headers) {
    StringBuilder text = new StringBuilder();
    headers.forEach(
        (header, value) -> {
          String line = header + "=" + value;
          if (text.length() + line.length() < MAX_TRACE_CONTEXT_LENGTH
              && !TimerId.UNPRINTABLE.matcher(line).find()) {
            text.append(line).append('\n');
          }
        });
    return text.isEmpty() ? null : text.toString();
  }

  private static Map<String, String> headers(@Nullable String text) {
    return text == null
        ? Map.of()
        : text.lines()
            .map(line -> StringUtils.split(line, "="))
            .filter(Objects::nonNull)
            .collect(
                Collectors.toMap(parts -> parts[0], parts -> parts[1], (first, second) -> second));
  }
}
