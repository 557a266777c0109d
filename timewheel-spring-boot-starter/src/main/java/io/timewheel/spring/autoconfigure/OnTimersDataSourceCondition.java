package io.timewheel.spring.autoconfigure;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.durable.TimewheelDataSource;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.AnyNestedCondition;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Matches if it is clear which {@link DataSource} is to hold the durable timers. */
final class OnTimersDataSourceCondition extends AnyNestedCondition {
  OnTimersDataSourceCondition() {
    super(ConfigurationPhase.REGISTER_BEAN);
  }

  @ConditionalOnSingleCandidate(DataSource.class)
  static final class OnlyOrPrimary {}

  @Conditional(OnMark.class)
  static final class Marked {}

  /** Boot's own conditions overlook a bean that is not a default candidate. */
  static final class OnMark extends SpringBootCondition {
    @Override
    public ConditionOutcome getMatchOutcome(
        ConditionContext context, AnnotatedTypeMetadata metadata) {
      ConfigurableListableBeanFactory beans = requireNonNull(context.getBeanFactory());
      boolean found =
          Stream.of(beans.getBeanNamesForType(DataSource.class, true, false))
              .anyMatch(
                  name ->
                      beans.findAnnotationOnBean(name, TimewheelDataSource.class, false) != null);
      return new ConditionOutcome(found, (found ? "a" : "no") + " bean is a @TimewheelDataSource");
    }
  }
}
