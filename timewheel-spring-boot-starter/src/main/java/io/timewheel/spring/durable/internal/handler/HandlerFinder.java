package io.timewheel.spring.durable.internal.handler;

import io.timewheel.spring.durable.DurableHandler;
import io.timewheel.spring.durable.DurableScheduled;
import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.internal.bridge.FrameworkClasses;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.beans.factory.support.ScopeNotActiveException;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.event.SmartApplicationListener;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotationPredicates;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;
import org.springframework.util.ConcurrentReferenceHashMap;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the {@link DurableHandler} and {@link DurableScheduled} methods of an application: on each
 * bean as it is created, and at start-up on the lazy beans whose declared type shows one. It needs
 * none of the durable timers' optional dependencies, so it also finds the handlers that nothing
 * could call.
 */
public final class HandlerFinder
    implements BeanPostProcessor, SmartInitializingSingleton, SmartApplicationListener {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  private final ConfigurableListableBeanFactory beans;
  private final Consumer<String> checkDeliverable;
  private final Handlers handlers = new Handlers();
  private final Map<Class<?>, Set<Method>> methodsByType = new ConcurrentReferenceHashMap<>();

  /** The names that each method of each bean handles, by its description. */
  private final Map<String, Set<String>> namesByMethod = new ConcurrentHashMap<>();

  private final Set<String> refreshScoped = ConcurrentHashMap.newKeySet();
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
      if (!isScopedProxy(beanName) && declaresHandler(beanName)) {
        inspect(create(beanName), BeanFactoryUtils.transformedBeanName(beanName));
      }
    }
    startedUp = true;
    for (String name : handlers.names()) {
      Handler handler = handlers.get(name);
      checkDeliverable.accept(describe(name, handler));
      handler.checkCallable();
    }
  }

  /** Spring Cloud is not a dependency, so its event is known by name. */
  @Override
  public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
    return type.getSimpleName().equals("RefreshScopeRefreshedEvent");
  }

  /** Left alone, a refreshed bean would be created only by the next run of its old schedule. */
  @Override
  public void onApplicationEvent(ApplicationEvent refreshed) {
    refreshScoped.forEach(beans::getBean);
  }

  private Object create(String beanName) {
    try {
      return beans.getBean(beanName);
    } catch (ScopeNotActiveException inactive) {
      throw new IllegalStateException(
          "Bean '"
              + (ScopedProxyUtils.isScopedTarget(beanName)
                  ? ScopedProxyUtils.getOriginalBeanName(beanName)
                  : beanName)
              + "' has a durable method, which runs outside the bean's scope. Move the method to a singleton.",
          inactive);
    }
  }

  /** Its target is inspected in its place, since only that shows the bean's real class. */
  private boolean isScopedProxy(String beanName) {
    return beans.containsBeanDefinition(ScopedProxyUtils.getTargetBeanName(beanName));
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
    Set<Method> methods = handlerMethods(type);
    if (methods.isEmpty() || isScopedProxy(beanName)) {
      return;
    }
    if (beans.containsBeanDefinition(beanName)
        && "refresh".equals(beans.getMergedBeanDefinition(beanName).getScope())) {
      refreshScoped.add(beanName);
    }
    HandlerBean owner = HandlerBean.of(beans, beanName, bean, type);
    for (Method method : methods) {
      Map<String, Handler> byName = handlersOf(owner, method);
      if (!byName.isEmpty()) {
        var unused = owner.invocable(method, bean);
        MethodEnd.addTo(bean, method);
      }
      register(owner.describe(method), byName);
    }
  }

  private Map<String, Handler> handlersOf(HandlerBean owner, Method method) {
    Map<String, Handler> byName = new LinkedHashMap<>();
    BiConsumer<String, Handler> collect =
        (name, handler) -> {
          Handler other = byName.put(name, handler);
          if (other != null) {
            throw Handlers.clash(name, other, handler);
          }
        };
    var values = new EmbeddedValueResolver(beans);
    for (DurableHandler handles : nearest(method, DurableHandler.class)) {
      collect.accept(handles.value(), new Handler(owner, method, null));
    }
    for (DurableScheduled scheduled : nearest(method, DurableScheduled.class)) {
      DeclaredSchedule schedule = DeclaredSchedule.of(scheduled, owner, method, values);
      if (schedule != null) {
        collect.accept(schedule.name(), new Handler(owner, method, schedule));
      }
    }
    return byName;
  }

  /** A bean that is created again may bring other times or more names, but cannot give one up. */
  private void register(String method, Map<String, Handler> byName) {
    Set<String> former = namesByMethod.getOrDefault(method, Set.of());
    if (byName.keySet().containsAll(former)) {
      byName.forEach(this::add);
      namesByMethod.put(method, Set.copyOf(byName.keySet()));
    } else {
      logger.warn(
          "The method "
              + method
              + " goes on as "
              + former
              + ": to rename a durable job or switch it off takes a restart. DurableTimers.pause stops it now.");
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

  /** Those of the method itself, or else of the nearest method that it overrides. */
  private static <A extends Annotation> List<A> nearest(Method method, Class<A> type) {
    return MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY).stream(type)
        .filter(MergedAnnotationPredicates.firstRunOf(MergedAnnotation::getAggregateIndex))
        .map(MergedAnnotation::synthesize)
        .distinct()
        .toList();
  }

  private Set<Method> handlerMethods(Class<?> beanType) {
    return methodsByType.computeIfAbsent(beanType, HandlerFinder::annotatedMethods);
  }

  static Set<Method> annotatedMethods(Class<?> type) {
    if (FrameworkClasses.includes(type)) {
      return Set.of();
    }
    ReflectionUtils.MethodFilter annotated =
        method -> {
          var annotations = MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY);
          return annotations.isPresent(DurableHandler.class)
              || annotations.isPresent(DurableScheduled.class);
        };
    try {
      return MethodIntrospector.selectMethods(type, annotated);
    } catch (IllegalStateException | LinkageError unresolvable) {
      // Its methods name classes that are absent, so none can be called by reflection.
      logger.debug("Cannot look for handlers in " + type, unresolvable);
      return Set.of();
    }
  }
}
