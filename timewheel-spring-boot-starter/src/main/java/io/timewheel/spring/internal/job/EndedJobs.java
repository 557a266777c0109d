package io.timewheel.spring.internal.job;

import io.timewheel.spring.internal.bridge.ScheduledMethod;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What the job of a {@code @Scheduled} method passes on to the job of a bean that is created again:
 * its number and its pause. It holds no bean, and an entry is removed when a new job takes it, so
 * it never holds more for a method than there have been jobs of that method at one time.
 */
final class EndedJobs {
  /** The numbers that have ended, and whether their jobs were paused, by {@link #keyOf}. */
  private final Map<List<Object>, TreeMap<Integer, Boolean>> ended = new HashMap<>();

  synchronized void add(MethodOrigin origin, boolean paused) {
    ended
        .computeIfAbsent(keyOf(origin.method(), origin.beanName()), unused -> new TreeMap<>())
        .put(origin.number(), paused);
  }

  /**
   * Removes and returns the lowest number that has ended, with its pause. Null if there is none.
   */
  synchronized Map.@Nullable Entry<Integer, Boolean> take(ScheduledMethod method, String beanName) {
    TreeMap<Integer, Boolean> numbers = ended.get(keyOf(method, beanName));
    return numbers == null ? null : numbers.pollFirstEntry();
  }

  private static List<Object> keyOf(ScheduledMethod method, String beanName) {
    return List.of(method.beanClass(), method.method(), beanName);
  }
}
