package io.timewheel.spring.internal.bridge;

import java.util.List;

/**
 * Tells the classes that cannot carry our annotations. Most beans are Spring's own, and looking
 * through their methods would slow start-up.
 */
public final class FrameworkClasses {
  /** Not all of "org.springframework", under which applications such as Spring's samples live. */
  private static final List<String> PREFIXES =
      List.of(
          "java.",
          "ch.qos.logback.",
          "io.timewheel.spring.internal.",
          "org.springframework.aop.",
          "org.springframework.beans.",
          "org.springframework.boot.",
          "org.springframework.context.",
          "org.springframework.core.",
          "org.springframework.scheduling.",
          "org.springframework.security.",
          "org.springframework.web.");

  private FrameworkClasses() {}

  public static boolean includes(Class<?> type) {
    for (String prefix : PREFIXES) {
      if (type.getName().startsWith(prefix)) {
        return true;
      }
    }
    return type.getName().equals("io.timewheel.spring.TimeWheelScheduler");
  }
}
