package io.timewheel.spring.autoconfigure;

import java.util.concurrent.Executor;
import org.springframework.beans.factory.config.BeanDefinitionHolder;
import org.springframework.beans.factory.config.DependencyDescriptor;
import org.springframework.beans.factory.support.AutowireCandidateResolver;
import org.springframework.context.annotation.ContextAnnotationAutowireCandidateResolver;
import org.springframework.scheduling.TaskScheduler;

/**
 * Keeps the wheel out of unqualified {@link Executor} injection in a STOMP application. Boot looks
 * there for a single task executor to carry the broker's channels, and would otherwise put all
 * messages on the scheduler's workers.
 */
final class NotAnExecutorResolver extends ContextAnnotationAutowireCandidateResolver {
  private final AutowireCandidateResolver previous;

  NotAnExecutorResolver(AutowireCandidateResolver previous) {
    this.previous = previous;
  }

  @Override
  public boolean isAutowireCandidate(BeanDefinitionHolder bean, DependencyDescriptor dependency) {
    return previous.isAutowireCandidate(bean, dependency)
        && !(bean.getBeanName().equals(SchedulerConfiguration.BEAN_NAME)
            && wantsAnyExecutor(dependency));
  }

  private boolean wantsAnyExecutor(DependencyDescriptor dependency) {
    Class<?> type = dependency.getDependencyType();
    return Executor.class.isAssignableFrom(type)
        && !TaskScheduler.class.isAssignableFrom(type)
        && !previous.hasQualifier(dependency);
  }
}
