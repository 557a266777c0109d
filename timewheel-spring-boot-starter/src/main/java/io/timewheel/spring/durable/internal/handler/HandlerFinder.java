package io.timewheel.spring.durable.internal.handler;

import io.timewheel.spring.durable.DurableHandler;
import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.internal.bridge.FrameworkClasses;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ConcurrentReferenceHashMap;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Finds the {@link DurableHandler} and {@link DurableScheduled} methods of an application: on each
 * bean as it is created, and at start-up on the lazy beans whose declared type shows one. It needs
 * none of the durable timers' optional dependencies, so it also finds the handlers that nothing
 * could call.
 */
public final class HandlerFinder implements BeanPostProcessor, SmartInitializingSingleton {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  private final ConfigurableListableBeanFactory beans;
  private final Consumer<String> checkDeliverable;
  private final Handlers handlers = new Handlers();
  private final Map<Class<?>, Set<Method>> methodsByType = new ConcurrentReferenceHashMap<>();
  private volatile boolean startedUp;

  /**
   * Creates a finder.
   *
   * @param checkDeliverable is given each handler's annotation as text, and throws if nothing would
   *     call it
   */
  public HandlerFinder(ConfigurableListableBeanFactory beans, Consumer<String> checkDeliverable) {
    this.beans = beans;
    this.checkDeliverable = checkDeliverable;
  }

  /** The handlers found so far, and those yet to be found. */
  public Handlers handlers() {
    return handlers;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    inspect(bean, beanName);
    return bean;
  }

  @Override
  public void afterSingletonsInstantiated() {
    // Those that were registered as objects, or created before this post-processor.
    for (String beanName : beans.getSingletonNames()) {
      Object singleton = beans.getSingleton(beanName);
      if (singleton != null) {
        inspect(singleton, beanName);
      }
    }
    for (String beanName : beans.getBeanNamesForType(Object.class, true, false)) {
      if (!ScopedProxyUtils.isScopedTarget(beanName) && declaresHandler(beanName)) {
        inspect(beans.getBean(beanName), BeanFactoryUtils.transformedBeanName(beanName));
      }
    }
    startedUp = true;
    for (String name : handlers.names()) {
      Handler handler = handlers.get(name);
      checkDeliverable.accept(describe(name, handler));
      handler.checkCallable();
    }
  }

  private boolean declaresHandler(String beanName) {
    try {
      Class<?> type = AutoProxyUtils.determineTargetClass(beans, beanName);
      return type != null && !handlerMethods(ClassUtils.getUserClass(type)).isEmpty();
    } catch (RuntimeException | LinkageError unresolvable) {
      // A lazy bean may name classes that are absent. If it is ever created, it is inspected then.
      logger.debug("Cannot tell the type of bean " + beanName, unresolvable);
      return false;
    }
  }

  private void inspect(Object bean, String beanName) {
    Class<?> type = ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean));
    for (Method method : handlerMethods(type)) {
      MethodEnd.addTo(bean, method);
      String exposedName = exposedName(bean, beanName);
      // Other post-processors may yet wrap the bean. An inner bean cannot be looked up.
      Supplier<Object> exposed =
          beans.containsBean(exposedName)
              ? SingletonSupplier.of(() -> beans.getBean(exposedName))::obtain
              : () -> bean;
      register(new Handler.Owner(exposedName, exposed, type), method);
    }
  }

  private void register(Handler.Owner owner, Method method) {
    DurableHandler handles =
        AnnotatedElementUtils.findMergedAnnotation(method, DurableHandler.class);
    if (handles != null) {
      add(handles.value(), new Handler(owner, method, null));
    }
    DurableScheduled scheduled =
        AnnotatedElementUtils.findMergedAnnotation(method, DurableScheduled.class);
    DeclaredSchedule schedule =
        scheduled == null
            ? null
            : DeclaredSchedule.of(
                scheduled, owner.type(), method, new EmbeddedValueResolver(beans));
    if (schedule != null) {
      add(schedule.name(), new Handler(owner, method, schedule));
    }
  }

  private void add(String name, Handler handler) {
    if (startedUp) {
      checkDeliverable.accept(describe(name, handler));
    }
    handlers.add(name, handler);
  }

  private static String describe(String name, Handler handler) {
    return (handler.schedule == null ? "@DurableHandler(\"" : "@DurableScheduled(name = \"")
        + name
        + "\")";
  }

  private static String exposedName(Object bean, String beanName) {
    if (ScopedProxyUtils.isScopedTarget(beanName)) {
      return ScopedProxyUtils.getOriginalBeanName(beanName);
    }
    return bean instanceof FactoryBean ? BeanFactory.FACTORY_BEAN_PREFIX + beanName : beanName;
  }

  private Set<Method> handlerMethods(Class<?> beanType) {
    return methodsByType.computeIfAbsent(beanType, HandlerFinder::annotatedMethods);
  }

  static Set<Method> annotatedMethods(Class<?> type) {
    if (FrameworkClasses.includes(type)) {
      return Set.of();
    }
    ReflectionUtils.MethodFilter annotated =
        method ->
            AnnotatedElementUtils.hasAnnotation(method, DurableHandler.class)
                || AnnotatedElementUtils.hasAnnotation(method, DurableScheduled.class);
    try {
      return MethodIntrospector.selectMethods(type, annotated);
    } catch (IllegalStateException | LinkageError unresolvable) {
      // Its methods name classes that are absent, so none can be called by reflection.
      logger.debug("Cannot look for handlers in " + type, unresolvable);
      return Set.of();
    }
  }
}
