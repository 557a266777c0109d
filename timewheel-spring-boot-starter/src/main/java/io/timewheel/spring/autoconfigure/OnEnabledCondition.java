package io.timewheel.spring.autoconfigure;

import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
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
    boolean enabled = new Settings(context.getEnvironment()).isOn(property(), true);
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
