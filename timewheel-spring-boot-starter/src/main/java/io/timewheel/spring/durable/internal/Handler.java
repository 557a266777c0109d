package io.timewheel.spring.durable.internal;

import io.timewheel.spring.durable.DurableHandler;
import java.lang.reflect.Method;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.Assert;

/**
 * One {@link DurableHandler} method.
 *
 * @param beanName tells the same method on two beans apart
 * @param bean gives the bean's outermost proxy, so that {@code @Transactional} applies
 */
record Handler(String beanName, Supplier<Object> bean, Class<?> beanType, Method method) {
  Handler {
    // A method that returned before its work was done would complete the timer too soon.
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

  void call(String key, byte[] payload, PayloadCodec codec) throws Throwable {
    @Nullable Object[] arguments = new Object[method.getParameterCount()];
    arguments[0] = key;
    if (arguments.length > 1) {
      arguments[1] =
          codec.read(
              payload,
              GenericTypeResolver.resolveType(method.getGenericParameterTypes()[1], beanType));
    }
    Object target = bean.get();
    AopUtils.invokeJoinpointUsingReflection(target, methodOn(target), arguments);
  }

  /** Throws if the target is a proxy that does not have the method. */
  Method methodOn(Object target) {
    return AopUtils.selectInvocableMethod(method, target.getClass());
  }

  boolean isSameAs(Handler other) {
    return beanName.equals(other.beanName) && method.equals(other.method);
  }
}
