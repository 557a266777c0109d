package io.timewheel.spring.autoconfigure;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.type.MethodMetadata;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.config.TaskSchedulerRouter;

/** Tells the kinds of scheduler bean apart. */
final class SchedulerBeans {
  static final String DEFAULT_NAME = TaskSchedulerRouter.DEFAULT_TASK_SCHEDULER_BEAN_NAME;
  static final String STOMP_NAME = "messageBrokerTaskScheduler";

  private SchedulerBeans() {}

  /** Whether {@code taskScheduler} comes from one of Boot's own configurations. */
  static boolean hasBootsScheduler(ConfigurableListableBeanFactory beans) {
    if (beans.containsBeanDefinition(DEFAULT_NAME)
        && beans.getBeanDefinition(DEFAULT_NAME) instanceof AnnotatedBeanDefinition definition) {
      MethodMetadata method = definition.getFactoryMethodMetadata();
      return method != null
          && method.getDeclaringClassName().startsWith("org.springframework.boot.");
    }
    return false;
  }

  /** The beans that could serve {@code @Scheduled} methods, apart from a STOMP broker's. */
  static List<String> schedulers(ConfigurableListableBeanFactory beans) {
    Set<String> names = new LinkedHashSet<>();
    for (Class<?> type : List.of(TaskScheduler.class, ScheduledExecutorService.class)) {
      names.addAll(
          List.of(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, type, true, false)));
    }
    names.remove(STOMP_NAME);
    names.removeIf(name -> isOnlyForQualifiedUse(beans, name));
    if (beans.containsBean(DEFAULT_NAME)) {
      names.add(DEFAULT_NAME);
    }
    return List.copyOf(names);
  }

  /** Boot overlooks such a bean too. One with the default name is always found by that. */
  static boolean isOnlyForQualifiedUse(ConfigurableListableBeanFactory beans, String name) {
    return !name.equals(DEFAULT_NAME)
        && beans.containsBeanDefinition(name)
        && beans.getBeanDefinition(name) instanceof AbstractBeanDefinition definition
        && !(definition.isAutowireCandidate() && definition.isDefaultCandidate());
  }
}
