package io.timewheel.spring.autoconfigure;

import io.timewheel.spring.JobOptions;
import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.internal.bridge.FrameworkClasses;
import io.timewheel.spring.internal.bridge.ScheduledMethod;
import io.timewheel.spring.internal.bridge.ScheduledMethods;
import io.timewheel.spring.internal.job.AppliedOptions;
import io.timewheel.spring.internal.job.JobSettings;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.LogFactory;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.support.MergedBeanDefinitionPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.EmbeddedValueResolverAware;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringValueResolver;

/**
 * Stops start-up if a {@link JobOptions} annotation is bad or has not been applied. A bean that is
 * created later is checked then.
 *
 * <p>It has to come after Spring's own processor, which schedules the methods. Spring moves each
 * {@link MergedBeanDefinitionPostProcessor} to the end, and there puts those with no order last.
 */
final class JobOptionsCheck
    implements MergedBeanDefinitionPostProcessor,
        SmartInitializingSingleton,
        ApplicationListener<ContextRefreshedEvent>,
        EmbeddedValueResolverAware {
  private final ApplicationContext context;
  private final boolean schedulingEnabled;

  /** The classes that need no further look. */
  private final Set<Class<?>> seen = ConcurrentHashMap.newKeySet();

  /** The annotated methods found during start-up, before Spring has scheduled anything. */
  private final Set<Method> found = ConcurrentHashMap.newKeySet();

  private StringValueResolver placeholders = text -> text;
  private volatile boolean started;

  JobOptionsCheck(ApplicationContext context) {
    this.context = context;
    this.schedulingEnabled =
        context.getBeanNamesForType(ScheduledAnnotationBeanPostProcessor.class, false, false).length
            > 0;
  }

  @Override
  public void setEmbeddedValueResolver(StringValueResolver placeholders) {
    this.placeholders = placeholders;
  }

  @Override
  public void postProcessMergedBeanDefinition(
      RootBeanDefinition definition, Class<?> type, String name) {}

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (!schedulingEnabled || bean instanceof AopInfrastructureBean) {
      return bean;
    }
    Class<?> type = AopProxyUtils.ultimateTargetClass(bean);
    if (FrameworkClasses.includes(type) || seen.contains(type)) {
      return bean;
    }
    Set<Method> methods = annotatedMethods(type);
    if (!started) {
      found.addAll(methods);
    } else {
      try {
        requireApplied(methods);
      } catch (IllegalStateException unapplied) {
        // Spring has already scheduled the bean's methods, and will not destroy a bean that failed.
        processors().forEach(processor -> processor.postProcessBeforeDestruction(bean, name));
        throw unapplied;
      }
    }
    seen.add(type);
    return bean;
  }

  /** Reads all options before Spring schedules anything, so that no job runs if one is bad. */
  @Override
  public void afterSingletonsInstantiated() {
    if (found.isEmpty()) {
      return;
    }
    found.forEach(JobOptionsCheck::requireScheduled);
    for (Runnable task : tasks()) {
      ScheduledMethod method = ScheduledMethods.find(task);
      if (method != null) {
        JobSettings.of(method, placeholders);
      }
    }
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public void onApplicationEvent(ContextRefreshedEvent event) {
    if (event.getApplicationContext() == context) {
      started = true;
      requireApplied(found);
      found.clear();
    }
  }

  private void requireApplied(Set<Method> methods) {
    if (methods.isEmpty()) {
      return;
    }
    Set<Method> missed = new HashSet<>(methods);
    for (Runnable task : tasks()) {
      missed.remove(AppliedOptions.methodOf(task));
    }
    for (Method method : missed) {
      requireScheduled(method);
      if (isSwitchedOff(method)) {
        continue;
      }
      String message =
          cannotApply(method)
              + "it has not reached a TimeWheelScheduler as a @Scheduled method. It runs on another scheduler, or inside a wrapper that this version of Timewheel does not know, from a Java agent, a library or a newer Spring. Run it directly on a TimeWheelScheduler, upgrade Timewheel, or remove @JobOptions.";
      Assert.state(!hasWheel(), message);
      LogFactory.getLog(JobOptions.class).warn(message);
    }
  }

  /** An override that only inherits the options is a way to switch a method off. */
  private static void requireScheduled(Method method) {
    if (schedulesOf(method).isEmpty()
        && AnnotatedElementUtils.isAnnotated(method, JobOptions.class)) {
      throw new IllegalStateException(
          cannotApply(method)
              + "it is not a @Scheduled method. Add @Scheduled, or remove @JobOptions.");
    }
  }

  private boolean isSwitchedOff(Method method) {
    for (Scheduled schedule : schedulesOf(method)) {
      if (!Scheduled.CRON_DISABLED.equals(placeholders.resolveStringValue(schedule.cron()))) {
        return false;
      }
    }
    return true;
  }

  /** A test's mock has no workers, and does not count. */
  private boolean hasWheel() {
    return BeanFactoryUtils.beansOfTypeIncludingAncestors(
            context, TimeWheelScheduler.class, false, false)
        .values()
        .stream()
        .anyMatch(wheel -> wheel.getMaxPoolSize() > 0);
  }

  private Collection<ScheduledAnnotationBeanPostProcessor> processors() {
    return context
        .getBeansOfType(ScheduledAnnotationBeanPostProcessor.class, false, false)
        .values();
  }

  private List<Runnable> tasks() {
    List<Runnable> tasks = new ArrayList<>();
    for (ScheduledAnnotationBeanPostProcessor processor : processors()) {
      for (ScheduledTask task : processor.getScheduledTasks()) {
        tasks.add(task.getTask().getRunnable());
      }
    }
    return tasks;
  }

  private static Set<Method> annotatedMethods(Class<?> type) {
    ReflectionUtils.MethodFilter hasOptions =
        method -> AnnotatedElementUtils.hasAnnotation(method, JobOptions.class);
    return MethodIntrospector.selectMethods(type, hasOptions);
  }

  private static Set<Scheduled> schedulesOf(Method method) {
    return AnnotatedElementUtils.getMergedRepeatableAnnotations(method, Scheduled.class);
  }

  private static String cannotApply(Method method) {
    return "@JobOptions on " + ClassUtils.getQualifiedMethodName(method) + " cannot be applied: ";
  }
}
