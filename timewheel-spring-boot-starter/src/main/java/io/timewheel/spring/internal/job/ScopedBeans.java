package io.timewheel.spring.internal.job;

import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationContext;

/**
 * Knows the names of beans in custom scopes, such as Spring Cloud's refresh scope. Spring does not
 * tell a scheduler whose method it is given, and the name is all that such a bean has in common
 * with the one that it replaces.
 */
public final class ScopedBeans implements BeanPostProcessor {
  private static final String BEAN_NAME = "timeWheelScopedBeans";

  private final ConfigurableListableBeanFactory beans;
  private final Map<String, WeakReference<Object>> newestByName = new ConcurrentHashMap<>();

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
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (beans.containsBeanDefinition(name)) {
      BeanDefinition definition = beans.getMergedBeanDefinition(name);
      if (!definition.isSingleton() && !definition.isPrototype()) {
        newestByName.put(name, new WeakReference<>(bean));
      }
    }
    return bean;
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
}
