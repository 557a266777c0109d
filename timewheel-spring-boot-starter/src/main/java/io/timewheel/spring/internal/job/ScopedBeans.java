package io.timewheel.spring.internal.job;

import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;
import org.springframework.beans.factory.support.AbstractBeanFactory;
import org.springframework.beans.factory.support.MergedBeanDefinitionPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.util.CollectionUtils;

/**
 * Follows beans that are destroyed and created again, as in Spring Cloud's refresh scope. Spring
 * does not tell a scheduler which bean it works for, and the name is all that such a bean has in
 * common with the one that it replaces.
 *
 * <p>It is a {@link MergedBeanDefinitionPostProcessor} so as to come after Spring's own processor,
 * which schedules the methods.
 */
public final class ScopedBeans
    implements MergedBeanDefinitionPostProcessor,
        DestructionAwareBeanPostProcessor,
        ApplicationListener<ContextRefreshedEvent> {
  private static final String BEAN_NAME = "timeWheelScopedBeans";

  private final ConfigurableListableBeanFactory beans;
  private final Map<String, WeakReference<Object>> newestByName = new ConcurrentHashMap<>();

  /**
   * By name, how often a bean has been created if there is only ever one, and otherwise how often
   * it has been destroyed.
   */
  private final Map<String, Integer> generations = new ConcurrentHashMap<>();

  /** The names of the beans that have made a keyed group while they were created. */
  private final Set<String> groupOwners = ConcurrentHashMap.newKeySet();

  /** The proxies that Spring keeps scheduled tasks for, by the scoped bean inside. */
  private final Map<Object, Object> proxies = Collections.synchronizedMap(new IdentityHashMap<>());

  private volatile boolean started;

  private ScopedBeans(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  /** To be called before Spring looks for its post-processors. */
  public static void install(ConfigurableListableBeanFactory beans) {
    if (!beans.containsSingleton(BEAN_NAME)) {
      beans.registerSingleton(BEAN_NAME, new ScopedBeans(beans));
    }
  }

  /** The context's instance, or null if it has none. */
  public static @Nullable ScopedBeans in(ApplicationContext context) {
    return context.containsLocalBean(BEAN_NAME)
        ? context.getBean(BEAN_NAME, ScopedBeans.class)
        : null;
  }

  @Override
  public void onApplicationEvent(ContextRefreshedEvent event) {
    started = true;
  }

  @Override
  public void postProcessMergedBeanDefinition(
      RootBeanDefinition definition, Class<?> type, String name) {}

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (isInCustomScope(name)) {
      newestByName.put(name, new WeakReference<>(bean));
    }
    return bean;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (hasOneInstance(name)) {
      generations.merge(name, 1, Integer::sum);
    }
    if (isInCustomScope(name) && AopProxyUtils.getSingletonTarget(bean) != null) {
      ScheduledAnnotationBeanPostProcessor scheduling = scheduling();
      Object inner = withoutProxies(bean);
      if (scheduling != null
          && (scheduling.requiresDestruction(bean) || scheduling.requiresDestruction(inner))) {
        proxies.put(inner, bean);
      }
    }
    return bean;
  }

  @Override
  public boolean requiresDestruction(Object bean) {
    return proxies.containsKey(withoutProxies(bean)) || groupOwners.contains(nameOf(bean));
  }

  /**
   * Spring destroys only the bean inside a proxy. Its processor then keeps the proxy, and in 6.2
   * goes on running its tasks.
   */
  @Override
  public void postProcessBeforeDestruction(Object bean, String name) {
    generations.merge(name, 1, Integer::sum);
    Object proxy = proxies.remove(withoutProxies(bean));
    ScheduledAnnotationBeanPostProcessor scheduling = scheduling();
    if (proxy != null && scheduling != null) {
      scheduling.postProcessBeforeDestruction(proxy, name);
    }
  }

  /** Returns a test of whether a bean that is being created now is by then being created again. */
  public BooleanSupplier watchForRecreation() {
    Map<String, Integer> before = new HashMap<>();
    for (String name : beans.getBeanDefinitionNames()) {
      if (beans.isCurrentlyInCreation(name)) {
        groupOwners.add(name);
        before.put(name, generations.getOrDefault(name, 0));
      }
    }
    return () -> isCreatedAgain(before);
  }

  /** Takes the beans that were being created at the first request, with their generations then. */
  private boolean isCreatedAgain(Map<String, Integer> before) {
    List<String> replaced =
        before.keySet().stream()
            .filter(name -> !generations.getOrDefault(name, 0).equals(before.get(name)))
            .toList();
    if (!replaced.isEmpty()) {
      return replaced.stream().anyMatch(beans::isCurrentlyInCreation);
    }
    // None was ever completed, so that creation failed. During start-up there is no second attempt.
    return started
        && before.keySet().stream()
            .filter(this::hasOneInstance)
            .anyMatch(beans::isCurrentlyInCreation);
  }

  /** The name of the bean, which may be inside proxies. Empty if it is in no custom scope. */
  String nameOf(Object bean) {
    for (Map.Entry<String, WeakReference<Object>> newest : newestByName.entrySet()) {
      for (Object inner = bean; inner != null; inner = AopProxyUtils.getSingletonTarget(inner)) {
        if (newest.getValue().refersTo(inner)) {
          return newest.getKey();
        }
      }
    }
    return "";
  }

  private boolean isInCustomScope(String name) {
    BeanDefinition definition = definitionOf(name);
    return definition != null && !definition.isSingleton() && !definition.isPrototype();
  }

  /** In any other scope, such as a session's, a new instance need not replace the one before. */
  private boolean hasOneInstance(String name) {
    BeanDefinition definition = definitionOf(name);
    return definition != null
        && (definition.isSingleton() || "refresh".equals(definition.getScope()));
  }

  private @Nullable BeanDefinition definitionOf(String name) {
    return beans.containsBeanDefinition(name) ? beans.getMergedBeanDefinition(name) : null;
  }

  /** Spring's processor. Its bean name differs between Spring 6 and 7. */
  private @Nullable ScheduledAnnotationBeanPostProcessor scheduling() {
    return beans instanceof AbstractBeanFactory factory
        ? CollectionUtils.findValueOfType(
            factory.getBeanPostProcessors(), ScheduledAnnotationBeanPostProcessor.class)
        : null;
  }

  private static Object withoutProxies(Object bean) {
    Object inner = AopProxyUtils.getSingletonTarget(bean);
    return inner == null ? bean : withoutProxies(inner);
  }
}
