package io.timewheel.spring.autoconfigure;

import static java.util.Objects.requireNonNull;

import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Matches unless {@code timewheel.enabled} is off. A value that is neither stops start-up. */
class OnEnabledCondition extends SpringBootCondition {
  String property() {
    return "timewheel.enabled";
  }

  @Override
  public ConditionOutcome getMatchOutcome(
      ConditionContext context, AnnotatedTypeMetadata metadata) {
    String text =
        requireNonNull(
                Binder.get(context.getEnvironment()).bind(property(), String.class).orElse(""))
            .strip();
    Boolean enabled =
        text.isEmpty() ? Boolean.TRUE : AllowedValues.convertOrNull(text, Boolean.class);
    if (enabled == null) {
      throw AllowedValues.invalid(property(), text, "true or false");
    }
    return new ConditionOutcome(enabled, property() + " is " + enabled);
  }

  /** The same for durable timers, which do not depend on the scheduler. */
  static final class Durable extends OnEnabledCondition {
    @Override
    String property() {
      return "timewheel.durable.enabled";
    }
  }
}
