package io.timewheel.spring.durable;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.logging.LogFactory;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.Assert;

/** Finds the {@link DurableHandler} methods of an application. */
final class Handlers {
  private Handlers() {}

  /** One method, called through its bean's proxy so that {@code @Transactional} applies. */
  record Handler(Object bean, Method method, PayloadCodec codec) {
    void call(String key, byte[] payload) throws Throwable {
      Object[] arguments =
          method.getParameterCount() == 1
              ? new Object[] {key}
              : new Object[] {key, codec.read(payload, payloadType())};
      AopUtils.invokeJoinpointUsingReflection(bean, method, arguments);
    }

    private java.lang.reflect.Type payloadType() {
      return org.springframework.core.GenericTypeResolver.resolveType(
          method.getGenericParameterTypes()[1], AopUtils.getTargetClass(bean));
    }
  }

  static Map<String, Handler> find(ConfigurableListableBeanFactory beans, PayloadCodec codec) {
    Map<String, Handler> handlers = new HashMap<>();
    for (String beanName : beans.getBeanNamesForType(Object.class, true, false)) {
      annotated(beans, beanName)
          .forEach(
              (method, annotation) -> {
                Object bean = beans.getBean(beanName);
                check(method, AopUtils.getTargetClass(bean));
                Handler handler =
                    new Handler(
                        bean, AopUtils.selectInvocableMethod(method, bean.getClass()), codec);
                Handler other = handlers.put(TimerId.checkName(annotation.value()), handler);
                if (other != null) {
                  throw new IllegalStateException(
                      "Durable timers named '"
                          + annotation.value()
                          + "' have two handlers: "
                          + other.method()
                          + " and "
                          + method);
                }
              });
    }
    return handlers;
  }

  private static Map<Method, DurableHandler> annotated(
      ConfigurableListableBeanFactory beans, String beanName) {
    MethodIntrospector.MetadataLookup<DurableHandler> lookup =
        method -> AnnotatedElementUtils.findMergedAnnotation(method, DurableHandler.class);
    try {
      Class<?> type = AutoProxyUtils.determineTargetClass(beans, beanName);
      boolean candidate =
          type != null
              && !ScopedProxyUtils.isScopedTarget(beanName)
              && !type.getName().startsWith("org.springframework.");
      return candidate ? MethodIntrospector.selectMethods(requireNonNull(type), lookup) : Map.of();
    } catch (RuntimeException | LinkageError unresolvable) {
      // A lazy bean may name classes that are absent. Spring's event listeners pass over it too.
      LogFactory.getLog(DurableTimers.class)
          .debug("Cannot look for handlers in bean " + beanName, unresolvable);
      return Map.of();
    }
  }

  /** A method that returned before its work was done would complete the timer too soon. */
  private static void check(Method method, Class<?> beanType) {
    Class<?>[] parameters = method.getParameterTypes();
    Assert.state(
        method.getReturnType() == void.class
            && parameters.length >= 1
            && parameters.length <= 2
            && parameters[0] == String.class
            && !AnnotatedElementUtils.hasAnnotation(method, Async.class)
            && !AnnotatedElementUtils.hasAnnotation(beanType, Async.class),
        () ->
            "A @DurableHandler method must return void, take (String key) or (String key, T payload) and not be @Async: "
                + method);
  }
}
