package io.timewheel.spring;

import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;

/**
 * A {@code @Scheduled} method of one bean. Two are equal if the method and the bean are the same.
 *
 * @param bean the bean, or an object that stands for it; only its identity counts
 * @param beanClass the class as its author wrote it, not that of a proxy
 */
record ScheduledMethod(Object bean, Class<?> beanClass, Method method, boolean reactive) {
  String name() {
    return beanClass.getName() + "." + method.getName();
  }

  @Nullable JobOptions options() {
    return AnnotatedElementUtils.findMergedAnnotation(method, JobOptions.class);
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public boolean equals(@Nullable Object other) {
    return other instanceof ScheduledMethod that && bean == that.bean && method.equals(that.method);
  }

  @Override
  public int hashCode() {
    return 31 * System.identityHashCode(bean) + method.hashCode();
  }
}
