package io.timewheel.spring.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import io.timewheel.spring.autoconfigure.DurableProperties.HandlerPolicy;
import io.timewheel.spring.durable.internal.handler.DurableSettings;
import io.timewheel.spring.durable.internal.handler.Policy;
import io.timewheel.spring.durable.internal.jdbc.dialect.TablePrefix;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.core.env.Environment;

/** Turns the durable timers' properties into a policy for each name. */
final class DurablePolicies {
  private static final String PREFIX = "timewheel.durable.handlers";
  private static final List<String> SETTINGS =
      List.of("max-attempts", "retry-delay", "concurrency", "timeout", "history", "missed-runs");

  private DurablePolicies() {}

  static DurableSettings settings(DurableProperties properties, Environment environment) {
    Policy defaults =
        new Policy(
            properties.getMaxAttempts(),
            properties.getRetryDelay(),
            properties.getThreads(),
            null,
            Policy.History.DEFAULT,
            Policy.MissedRuns.ONCE);
    Map<String, Policy> policies = new TreeMap<>();
    withDottedNames(properties.getHandlers(), Binder.get(environment))
        .forEach(
            (name, set) ->
                policies.put(
                    name,
                    new Policy(
                        requireNonNullElse(set.getMaxAttempts(), defaults.maxAttempts()),
                        requireNonNullElse(set.getRetryDelay(), defaults.retryDelay()),
                        requireNonNullElse(set.getConcurrency(), defaults.concurrency()),
                        set.getTimeout(),
                        set.getHistory(),
                        set.getMissedRuns())));
    return new DurableSettings(
        properties.isRunHandlers(),
        properties.getThreads(),
        properties.getShutdownWait(),
        properties.getHistoryRetention(),
        defaults,
        policies);
  }

  static TablePrefix tablePrefix(DurableProperties properties) {
    String prefix = properties.getTablePrefix().strip();
    if (!TablePrefix.isValid(prefix)) {
      throw AllowedValues.invalid(
          "timewheel.durable.table-prefix",
          prefix,
          "up to 40 letters, digits and underscores that start with no digit, optionally after a schema's name and a dot, such as billing.timewheel_");
    }
    return new TablePrefix(prefix);
  }

  /** Boot passes over a name with dots that is not in brackets, and a setting that is misspelt. */
  private static Map<String, HandlerPolicy> withDottedNames(
      Map<String, HandlerPolicy> bound, Binder binder) {
    Map<String, HandlerPolicy> all = new HashMap<>(bound);
    binder
        .bind(PREFIX, Bindable.mapOf(String.class, String.class))
        .orElseGet(Map::of)
        .forEach(
            (property, value) -> {
              int dot = property.lastIndexOf('.');
              ConfigurationPropertyName setting =
                  ConfigurationPropertyName.adapt(property.substring(dot + 1), '.');
              if (dot < 0
                  || SETTINGS.stream()
                      .map(ConfigurationPropertyName::of)
                      .noneMatch(setting::equals)) {
                throw new InvalidConfigurationPropertyValueException(
                    PREFIX + "." + property, value, "The settings of a name are " + SETTINGS + ".");
              }
              all.computeIfAbsent(
                  property.substring(0, dot),
                  name ->
                      binder.bindOrCreate(
                          ConfigurationPropertyName.adapt(PREFIX + "." + name, '.'),
                          Bindable.of(HandlerPolicy.class),
                          new AllowedValues(BindHandler.DEFAULT)));
            });
    return all;
  }
}
