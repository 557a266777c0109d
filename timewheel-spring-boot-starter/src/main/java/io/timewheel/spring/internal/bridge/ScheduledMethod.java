package io.timewheel.spring.internal.bridge;

import io.timewheel.spring.JobOptions;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Scheduled;

/**
 * A {@code @Scheduled} method of one bean. Two are equal if the method and the bean are the same.
 *
 * @param bean the bean, or an object that Spring keeps one of for each bean; only its identity
 *     counts
 * @param beanClass the class as its author wrote it, not that of a proxy
 * @param task what Spring gave the scheduler to run, without any agent's wrapper
 */
public record ScheduledMethod(
    Object bean,
    Class<?> beanClass,
    Method method,
    boolean reactive,
    Runnable task,
    @Nullable JobOptions options) {
  public String name() {
    return beanClass.getName() + "." + method.getName();
  }

  /** The zones that its annotations name, placeholders and all. */
  public List<String> zones() {
    List<String> zones = new ArrayList<>();
    for (Scheduled schedule :
        AnnotatedElementUtils.getMergedRepeatableAnnotations(method, Scheduled.class)) {
      zones.add(schedule.zone());
    }
    return zones;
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
