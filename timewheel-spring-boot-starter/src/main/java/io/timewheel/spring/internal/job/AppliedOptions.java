package io.timewheel.spring.internal.job;

import io.timewheel.spring.JobOptions;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which of Spring's tasks have become jobs with their {@link JobOptions}, so that
 * start-up can check that none was missed. It is static because the scheduler need not be a bean of
 * the method's context, or a bean at all.
 */
public final class AppliedOptions {
  private static final Map<Runnable, Method> METHODS =
      Collections.synchronizedMap(new WeakHashMap<>());

  private AppliedOptions() {}

  static void add(Runnable task, Method method) {
    METHODS.put(task, method);
  }

  /** The method whose options were applied to this task of Spring's, or null. */
  public static @Nullable Method methodOf(Runnable task) {
    return METHODS.get(task);
  }
}
