package io.timewheel.spring;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the {@code @Scheduled} method inside Spring's wrappers. The outer wrapper's {@code
 * toString()} is of no use: it also passes on that of any task registered by hand, data and all.
 */
final class ScheduledMethods implements RuntimeHintsRegistrar {
  private static final Class<?> TRACKING =
      load("org.springframework.scheduling.config.Task$OutcomeTrackingRunnable");
  private static final String REACTIVE =
      "org.springframework.scheduling.annotation.ScheduledAnnotationReactiveSupport$SubscribingRunnable";

  ScheduledMethods() {}

  static Object unwrap(Object task) {
    if (!TRACKING.isInstance(task)) {
      return task;
    }
    Field field = trackedTask();
    ReflectionUtils.makeAccessible(field);
    return unwrap(requireNonNull(ReflectionUtils.getField(field, task)));
  }

  /** Whether this is one of Spring's own tasks, whose {@code toString()} is the method's name. */
  static boolean isMethod(Object task) {
    return task.getClass() == ScheduledMethodRunnable.class
        || task.getClass().getName().equals(REACTIVE);
  }

  @Override
  public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
    hints.reflection().registerField(trackedTask());
  }

  private static Field trackedTask() {
    return requireNonNull(ReflectionUtils.findField(TRACKING, null, Runnable.class));
  }

  private static Class<?> load(String name) {
    return ClassUtils.resolveClassName(name, TaskScheduler.class.getClassLoader());
  }
}
