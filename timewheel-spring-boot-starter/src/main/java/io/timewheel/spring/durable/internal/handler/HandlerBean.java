package io.timewheel.spring.durable.internal.handler;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Objects;
import java.util.function.Supplier;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.util.Assert;
import org.springframework.util.function.SingletonSupplier;

/**
 * A bean that has a handler method.
 *
 * @param name under which the application sees it
 * @param type its class behind any proxies
 * @param outermost gives its outermost proxy, so that all of its advice applies
 */
record HandlerBean(String name, Class<?> type, Supplier<Object> outermost) {

  /** For a bean as a post-processor sees it. Others may yet wrap it, so it is looked up later. */
  static HandlerBean of(BeanFactory beans, String beanName, Object bean, Class<?> type) {
    String name =
        ScopedProxyUtils.isScopedTarget(beanName)
            ? ScopedProxyUtils.getOriginalBeanName(beanName)
            : (bean instanceof FactoryBean ? BeanFactory.FACTORY_BEAN_PREFIX : "") + beanName;
    if (!beans.containsBean(name)) {
      return new HandlerBean(name, type, () -> bean); // An inner bean.
    }
    // One instance of a prototype serves all runs. Any other bean may be replaced in its scope.
    Supplier<Object> current = () -> beans.getBean(name);
    var prototype = SingletonSupplier.of(() -> !beans.isSingleton(name) && beans.isPrototype(name));
    var first = SingletonSupplier.of(current);
    return new HandlerBean(name, type, () -> prototype.obtain() ? first.obtain() : current.get());
  }

  String describe(Method method) {
    return method + " of bean '" + name + "'";
  }

  /**
   * The method to invoke on the bean or a proxy of it. Throws if a call would not reach the bean.
   */
  Method invocable(Method method, Object instance) {
    if (Modifier.isStatic(method.getModifiers())) {
      return method;
    }
    Assert.state(
        !AopUtils.isCglibProxy(instance) || canOverride(instance.getClass(), method),
        () ->
            "The durable method "
                + describe(method)
                + " would run on the empty fields of the bean's proxy, which cannot intercept it."
                + " Make it public and not final (in Kotlin, open).");
    try {
      return AopUtils.selectInvocableMethod(method, instance.getClass());
    } catch (IllegalStateException hidden) {
      throw new IllegalStateException(
          "The durable method "
              + describe(method)
              + " is hidden by the bean's proxy. Declare it in an interface of the bean, or have"
              + " the class proxied, as spring.aop.proxy-target-class=true does.",
          hidden);
    }
  }

  private static boolean canOverride(Class<?> subclass, Method method) {
    int modifiers = method.getModifiers();
    Class<?> declaring = method.getDeclaringClass();
    return !Modifier.isFinal(modifiers)
        && !Modifier.isPrivate(modifiers)
        && (Modifier.isPublic(modifiers)
            || Modifier.isProtected(modifiers)
            || (declaring.getPackageName().equals(subclass.getPackageName())
                && Objects.equals(declaring.getClassLoader(), subclass.getClassLoader())));
  }
}
