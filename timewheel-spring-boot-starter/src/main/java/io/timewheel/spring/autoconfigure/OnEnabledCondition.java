package io.timewheel.spring.autoconfigure;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Matches unless {@code timewheel.enabled} is off. A value that is neither stops start-up. */
class OnEnabledCondition extends SpringBootCondition {
  String property() {
    return "timewheel.enabled";
  }

  @Override
  public ConditionOutcome getMatchOutcome(
      ConditionContext context, AnnotatedTypeMetadata metadata) {
    boolean enabled = valueIn(context.getEnvironment()).orElse(true);
    return new ConditionOutcome(enabled, property() + (enabled ? " is not false" : " is false"));
  }

  /** Empty if the property is not set. */
  Optional<Boolean> valueIn(Environment environment) {
    String text =
        requireNonNull(Binder.get(environment).bind(property(), String.class).orElse("")).strip();
    if (text.isEmpty()) {
      return Optional.empty();
    }
    Boolean enabled = AllowedValues.convertOrNull(text, Boolean.class);
    if (enabled == null) {
      throw AllowedValues.invalid(property(), text, "true or false");
    }
    return Optional.of(enabled);
  }

  /** The same for durable timers, which do not depend on the scheduler. */
  static final class Durable extends OnEnabledCondition {
    @Override
    String property() {
      return "timewheel.durable.enabled";
    }
  }
}
