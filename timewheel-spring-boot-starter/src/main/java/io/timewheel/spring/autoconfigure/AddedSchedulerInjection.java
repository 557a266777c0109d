package io.timewheel.spring.autoconfigure;

import java.lang.annotation.Annotation;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.annotation.QualifierAnnotationAutowireCandidateResolver;
import org.springframework.beans.factory.config.BeanDefinitionHolder;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.DependencyDescriptor;
import org.springframework.beans.factory.support.AutowireCandidateResolver;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.context.annotation.ContextAnnotationAutowireCandidateResolver;
import org.springframework.scheduling.TaskScheduler;

/**
 * Lets a wheel that replaces no scheduler be injected as a scheduler or by name, but not as just
 * any executor. All else is left to the resolver that was there before. Spring would put its own in
 * place of one that did not extend this class.
 */
final class AddedSchedulerInjection extends ContextAnnotationAutowireCandidateResolver {
  private final AutowireCandidateResolver previous;

  private AddedSchedulerInjection(AutowireCandidateResolver previous) {
    this.previous = previous;
  }

  static void install(ConfigurableListableBeanFactory beans) {
    if (beans instanceof DefaultListableBeanFactory factory
        && !(factory.getAutowireCandidateResolver() instanceof AddedSchedulerInjection)) {
      factory.setAutowireCandidateResolver(
          new AddedSchedulerInjection(factory.getAutowireCandidateResolver()));
    }
  }

  @Override
  public boolean isAutowireCandidate(BeanDefinitionHolder bean, DependencyDescriptor dependency) {
    if (!bean.getBeanName().equals(SchedulerBeans.DEFAULT_NAME) || hasQualifier(dependency)) {
      return previous.isAutowireCandidate(bean, dependency);
    }
    Class<?> type = dependency.getDependencyType();
    return TaskScheduler.class.isAssignableFrom(type)
        || SchedulerBeans.DEFAULT_NAME.equals(dependency.getDependencyName())
        || (!Executor.class.isAssignableFrom(type)
            && previous.isAutowireCandidate(bean, dependency));
  }

  @Override
  public boolean isRequired(DependencyDescriptor dependency) {
    return previous.isRequired(dependency);
  }

  @Override
  public boolean hasQualifier(DependencyDescriptor dependency) {
    return previous.hasQualifier(dependency);
  }

  @Override
  public @Nullable String getSuggestedName(DependencyDescriptor dependency) {
    return previous.getSuggestedName(dependency);
  }

  @Override
  public @Nullable Object getSuggestedValue(DependencyDescriptor dependency) {
    return previous.getSuggestedValue(dependency);
  }

  @Override
  public @Nullable Object getLazyResolutionProxyIfNecessary(
      DependencyDescriptor dependency, @Nullable String beanName) {
    return previous.getLazyResolutionProxyIfNecessary(dependency, beanName);
  }

  @Override
  public @Nullable Class<?> getLazyResolutionProxyClass(
      DependencyDescriptor dependency, @Nullable String beanName) {
    return previous.getLazyResolutionProxyClass(dependency, beanName);
  }

  @Override
  public void addQualifierType(Class<? extends Annotation> type) {
    if (previous instanceof QualifierAnnotationAutowireCandidateResolver qualifiers) {
      qualifiers.addQualifierType(type);
    }
  }

  @Override
  public void setBeanFactory(BeanFactory beans) {
    if (previous instanceof BeanFactoryAware aware) {
      aware.setBeanFactory(beans);
    }
  }

  @Override
  public AutowireCandidateResolver cloneIfNecessary() {
    return new AddedSchedulerInjection(previous.cloneIfNecessary());
  }
}
