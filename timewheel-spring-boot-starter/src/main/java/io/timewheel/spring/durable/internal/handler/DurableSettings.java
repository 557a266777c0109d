package io.timewheel.spring.durable.internal.handler;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The values of the {@code timewheel.durable} properties that delivery goes by. */
public final class DurableSettings {
  private static final Pattern PUNCTUATION = Pattern.compile("[._-]");

  private final boolean runHandlers;
  private final int threads;
  private final Duration shutdownWait;
  private final Duration historyRetention;
  private final Policy defaults;
  private final Map<String, Policy> policies;
  private final Map<String, Policy> matched = new ConcurrentHashMap<>();

  /** {@code policies} has the names that differ from {@code defaults}. */
  public DurableSettings(
      boolean runHandlers,
      int threads,
      Duration shutdownWait,
      Duration historyRetention,
      Policy defaults,
      Map<String, Policy> policies) {
    this.runHandlers = runHandlers;
    this.threads = threads;
    this.shutdownWait = shutdownWait;
    this.historyRetention = historyRetention;
    this.defaults = defaults;
    this.policies = policies;
  }

  /** False on an instance that only sets timers. */
  public boolean runHandlers() {
    return runHandlers;
  }

  /** How many handlers run at once on this instance. */
  public int threads() {
    return threads;
  }

  /** How long running handlers get before they are interrupted. */
  public Duration shutdownWait() {
    return shutdownWait;
  }

  /** How long a run stays in the history. */
  public Duration historyRetention() {
    return historyRetention;
  }

  /** An environment variable cannot spell every name, so case and punctuation may differ. */
  public Policy policyOf(String name) {
    Policy known = matched.get(name);
    return known != null ? known : matched.computeIfAbsent(name, this::match);
  }

  /** The names that have a policy but are none of these. */
  public List<String> policiesOtherThan(Set<String> names) {
    Set<String> handled = names.stream().map(DurableSettings::plain).collect(Collectors.toSet());
    return policies.keySet().stream().filter(set -> !handled.contains(plain(set))).toList();
  }

  private Policy match(String name) {
    Policy exact = policies.get(name);
    return exact != null
        ? exact
        : policies.entrySet().stream()
            .filter(entry -> plain(entry.getKey()).equals(plain(name)))
            .map(Map.Entry::getValue)
            .findFirst()
            .orElse(defaults);
  }

  private static String plain(String name) {
    return PUNCTUATION.matcher(name).replaceAll("").toLowerCase(Locale.ROOT);
  }
}
