package io.timewheel.spring.autoconfigure;

import java.util.ArrayList;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.interceptor.AsyncExecutionAspectSupport;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.task.TaskExecutor;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.AsyncAnnotationBeanPostProcessor;

/**
 * Keeps a wheel that replaces no scheduler from being taken for an executor.
 *
 * <p>Every Spring scheduler is also a {@link TaskExecutor}. An application that had none would
 * otherwise find its {@code @Async} methods, its STOMP channels or its injected executors on the
 * wheel's one thread, or find its own executor ambiguous. Spring has no flag that hides a bean from
 * some of its types, so this does it for the two ways of asking: injection, and {@code @Async}'s
 * lookup. Asking for the bean by name or qualifier still works. The bean factory's own {@code
 * getBean} has no such hook. There the {@link SchedulerRegistrar} ranks the wheel behind ordinary
 * executors, and ahead of other schedulers.
 */
final class AddedSchedulerVisibility implements BeanFactoryPostProcessor {
  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
    AddedSchedulerInjection.install(beans);
    // Added here and not as a bean, because what looks up @Async's executor is a post-processor
    // too.
    beans.addBeanPostProcessor(new AsyncLookup(beans));
  }

  private record AsyncLookup(ConfigurableListableBeanFactory beans) implements BeanPostProcessor {
    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
      if (bean instanceof AsyncAnnotationBeanPostProcessor
          || bean instanceof AsyncExecutionAspectSupport) {
        ((BeanFactoryAware) bean).setBeanFactory(withoutTheWheel());
      }
      return bean;
    }

    private BeanFactory withoutTheWheel() {
      MethodInterceptor interceptor =
          call ->
              call.getMethod().getName().equals("getBean")
                      && call.getArguments()[0] == TaskExecutor.class
                  ? otherExecutor()
                  : call.proceed();
      ProxyFactory proxy = new ProxyFactory(ConfigurableListableBeanFactory.class, interceptor);
      proxy.setTarget(beans);
      return (BeanFactory) proxy.getProxy();
    }

    private Object otherExecutor() {
      List<String> others = new ArrayList<>(List.of(beans.getBeanNamesForType(TaskExecutor.class)));
      others.remove(SchedulerBeans.DEFAULT_NAME);
      if (others.size() == 1) {
        return beans.getBean(others.get(0));
      }
      BeanFactory parent = beans.getParentBeanFactory();
      TaskExecutor found =
          (others.isEmpty() && parent != null ? parent : beans).getBean(TaskExecutor.class);
      if (found != beans.getBean(SchedulerBeans.DEFAULT_NAME)) {
        return found;
      }
      // The wheel outranks only other schedulers.
      others.removeIf(name -> !beans.isTypeMatch(name, TaskScheduler.class));
      if (others.size() != 1) {
        throw new NoSuchBeanDefinitionException(TaskExecutor.class);
      }
      return beans.getBean(others.get(0));
    }
  }
}
