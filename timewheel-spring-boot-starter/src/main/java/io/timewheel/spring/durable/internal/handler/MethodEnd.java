package io.timewheel.spring.durable.internal.handler;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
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
    /**
     * The method has returned, or else it has thrown. Returns false if it may commit work apart
     * from its timer.
     */
    boolean methodEnded(boolean returned);
  }

  interface Call {
    void run() throws Throwable;
  }

  private record Awaited(Method method, Listener listener, AtomicBoolean joined) {}

  private MethodEnd(Method method) {
    this.method = method;
    setAdvice((MethodInterceptor) this::intercept);
  }

  /** Adds the advice to the proxy that is nearest to the bean. A plain bean has no transaction. */
  static synchronized void addTo(Object bean, Method method) {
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

  /**
   * Makes a call of the method. Returns the listener's answer, or false if the advice was not there
   * to ask it.
   */
  static boolean listenDuring(Method method, Listener listener, Call call) throws Throwable {
    var awaited = new Awaited(method, listener, new AtomicBoolean());
    AWAITED.set(awaited);
    try {
      call.run();
      return awaited.joined().get();
    } finally {
      AWAITED.remove();
    }
  }

  @Override
  public boolean matches(Method called, Class<?> targetClass) {
    Method specific = AopUtils.getMostSpecificMethod(called, targetClass);
    // Either may be the bridge that a public class gets for a method of a hidden superclass.
    return specific.getName().equals(method.getName())
        && Arrays.equals(specific.getParameterTypes(), method.getParameterTypes());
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
      awaited.joined().set(awaited.listener().methodEnded(returned));
    }
  }
}
