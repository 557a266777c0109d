package io.timewheel.spring.durable.internal;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The values of the {@code timewheel.durable} properties.
 *
 * @param runHandlers false on an instance that only sets timers
 * @param threads handlers that run at once on this instance
 * @param shutdownWait how long running handlers get before they are interrupted
 * @param policies for the names that differ from {@code defaults}
 */
public record DurableSettings(
    boolean runHandlers,
    int threads,
    Duration shutdownWait,
    Policy defaults,
    Map<String, Policy> policies) {
  private static final Pattern PUNCTUATION = Pattern.compile("[._-]");

  /** An environment variable cannot spell every name, so case and punctuation may differ. */
  Policy policyOf(String name) {
    Policy exact = policies.get(name);
    return exact != null
        ? exact
        : policies.entrySet().stream()
            .filter(entry -> areAlike(entry.getKey(), name))
            .map(Map.Entry::getValue)
            .findFirst()
            .orElse(defaults);
  }

  /** The names that have a policy but are none of these. */
  List<String> policiesOtherThan(Set<String> names) {
    return policies.keySet().stream()
        .filter(set -> names.stream().noneMatch(name -> areAlike(set, name)))
        .toList();
  }

  private static boolean areAlike(String one, String other) {
    return PUNCTUATION
        .matcher(one)
        .replaceAll("")
        .equalsIgnoreCase(PUNCTUATION.matcher(other).replaceAll(""));
  }
}
