package io.timewheel.spring.durable.internal.handler;

import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;

/**
 * Tells a delivery when its handler method has ended, from inside all of the bean's other advice.
 * Only there is the method's transaction still open, while it is known whether the method threw:
 * after a checked exception, Spring commits too.
 */
@SuppressWarnings("serial")
public final class MethodEnd extends StaticMethodMatcherPointcutAdvisor {
  private static final ThreadLocal<@Nullable Awaited> AWAITED = new ThreadLocal<>();

  private final transient Method method;

  /** Is called on the handler's thread. */
  public interface Listener {
    /** The method has returned, or else it has thrown. */
    void methodEnded(boolean returned);
  }

  interface Call {
    void run() throws Throwable;
  }

  private record Awaited(Method method, Listener listener) {}

  private MethodEnd(Method method) {
    this.method = method;
    setAdvice((MethodInterceptor) this::intercept);
  }

  /** Adds the advice to the proxy that is nearest to the bean. A plain bean has no transaction. */
  static void addTo(Object bean, Method method) {
    Object target = AopProxyUtils.getSingletonTarget(bean);
    if (target instanceof Advised) {
      addTo(target, method);
    } else if (target != null
        && bean instanceof Advised proxy
        && !proxy.isFrozen()
        && Stream.of(proxy.getAdvisors())
            .noneMatch(
                advisor -> advisor instanceof MethodEnd added && added.method.equals(method))) {
      proxy.addAdvisor(new MethodEnd(method));
    }
  }

  /** Makes a call of the method, and tells the listener of its end if the advice is there. */
  static void listenDuring(Method method, Listener listener, Call call) throws Throwable {
    AWAITED.set(new Awaited(method, listener));
    try {
      call.run();
    } finally {
      AWAITED.remove();
    }
  }

  @Override
  public boolean matches(Method called, Class<?> targetClass) {
    return AopUtils.getMostSpecificMethod(called, targetClass).equals(method);
  }

  private @Nullable Object intercept(MethodInvocation invocation) throws Throwable {
    Awaited awaited = AWAITED.get();
    if (awaited == null || !awaited.method().equals(method)) {
      return invocation.proceed();
    }
    AWAITED.remove(); // A call that the method makes to itself is not the delivery.
    boolean returned = false;
    try {
      Object result = invocation.proceed();
      returned = true;
      return result;
    } finally {
      AWAITED.set(awaited); // Advice that retries may call it again.
      awaited.listener().methodEnded(returned);
    }
  }
}
