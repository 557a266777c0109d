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
 *
 * <p>The wrappers are private to Spring. If one is renamed, its tasks are named by their class.
 */
final class ScheduledMethods implements RuntimeHintsRegistrar {
  private static final String REACTIVE =
      "org.springframework.scheduling.annotation.ScheduledAnnotationReactiveSupport$SubscribingRunnable";

  private static final @Nullable Field TRACKED_TASK =
      taskFieldOf("org.springframework.scheduling.config.Task$OutcomeTrackingRunnable");

  ScheduledMethods() {}

  static Object unwrap(Object task) {
    if (task instanceof SeriesTasks.Wrapped wrapped) {
      return unwrap(wrapped.original());
    }
    if (TRACKED_TASK != null && TRACKED_TASK.getDeclaringClass().isInstance(task)) {
      return unwrap(requireNonNull(ReflectionUtils.getField(TRACKED_TASK, task)));
    }
    return task;
  }

  /** Whether this is one of Spring's own tasks, whose {@code toString()} is the method's name. */
  static boolean isMethod(Object task) {
    return task.getClass() == ScheduledMethodRunnable.class
        || task.getClass().getName().equals(REACTIVE);
  }

  @Override
  public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
    if (TRACKED_TASK != null) {
      hints.reflection().registerField(TRACKED_TASK);
    }
  }

  /** The field in which a wrapper keeps its task, or null if there is none that can be read. */
  static @Nullable Field taskFieldOf(String wrapperClass) {
    ClassLoader loader = TaskScheduler.class.getClassLoader();
    if (!ClassUtils.isPresent(wrapperClass, loader)) {
      return null;
    }
    Field field =
        ReflectionUtils.findField(
            ClassUtils.resolveClassName(wrapperClass, loader), null, Runnable.class);
    return field != null && field.trySetAccessible() ? field : null;
  }
}
