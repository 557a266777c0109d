package io.timewheel.spring.autoconfigure;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.ConfigurationCondition;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.scheduling.TaskScheduler;

/** Matches unless the application has a scheduler of its own. The STOMP broker's does not count. */
final class OnNoOwnSchedulerCondition extends SpringBootCondition
    implements ConfigurationCondition {
  @Override
  public ConfigurationPhase getConfigurationPhase() {
    return ConfigurationPhase.REGISTER_BEAN;
  }

  @Override
  public ConditionOutcome getMatchOutcome(
      ConditionContext context, AnnotatedTypeMetadata metadata) {
    List<String> own = ownSchedulers(requireNonNull(context.getBeanFactory()));
    return new ConditionOutcome(own.isEmpty(), "the application's own schedulers are " + own);
  }

  static List<String> ownSchedulers(ConfigurableListableBeanFactory beans) {
    Set<String> names = new LinkedHashSet<>();
    for (Class<?> type : List.of(TaskScheduler.class, ScheduledExecutorService.class)) {
      names.addAll(
          List.of(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, type, true, false)));
    }
    names.remove(SchedulerPrecedence.STOMP_SCHEDULER);
    names.removeIf(name -> isHidden(beans, name));
    if (beans.containsBean(SchedulerConfiguration.BEAN_NAME)) {
      names.add(SchedulerConfiguration.BEAN_NAME);
    }
    return List.copyOf(names);
  }

  /** Like Boot, overlooks a bean that is kept out of injection by type. */
  private static boolean isHidden(ConfigurableListableBeanFactory beans, String name) {
    return beans.containsBeanDefinition(name)
        && beans.getBeanDefinition(name) instanceof AbstractBeanDefinition definition
        && !(definition.isAutowireCandidate() && definition.isDefaultCandidate());
  }
}
