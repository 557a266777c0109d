package io.timewheel.spring.autoconfigure;

import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Matches unless {@code timewheel.enabled} is off. A value that is neither stops start-up. */
final class OnEnabledCondition extends SpringBootCondition {
  @Override
  public ConditionOutcome getMatchOutcome(
      ConditionContext context, AnnotatedTypeMetadata metadata) {
    boolean enabled = new Settings(context.getEnvironment()).isOn("timewheel.enabled", true);
    return new ConditionOutcome(enabled, "timewheel.enabled is " + enabled);
  }
}
