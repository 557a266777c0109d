package io.timewheel.spring.durable.internal.model;

import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Makes threads that take nothing from whichever thread happens to start them: no inheritable
 * thread-local, class loader, priority, group or daemon status.
 */
public final class OwnThreads {
  private final @Nullable ClassLoader classLoader;

  /** The threads get {@code classLoader} as their context class loader. */
  public OwnThreads(@Nullable ClassLoader classLoader) {
    this.classLoader = classLoader;
  }

  /** Threads that keep the JVM alive. */
  @SuppressWarnings("ThreadPriorityCheck") // Only undoes an inherited priority.
  public ThreadFactory named(String role) {
    AtomicInteger count = new AtomicInteger();
    return task -> {
      String name = "timewheel-durable-" + role + "-" + count.incrementAndGet();
      Thread thread = new Thread(rootGroup(), task, name, 0, /* inheritThreadLocals= */ false);
      thread.setContextClassLoader(classLoader);
      thread.setPriority(Thread.NORM_PRIORITY);
      thread.setDaemon(false);
      return thread;
    };
  }

  /** Threads that let the JVM exit. */
  public ThreadFactory daemonsNamed(String role) {
    ThreadFactory threads = named(role);
    return task -> {
      Thread thread = threads.newThread(task);
      thread.setDaemon(true);
      return thread;
    };
  }

  /** Any other group could cap the priority. */
  private static ThreadGroup rootGroup() {
    ThreadGroup group = Thread.currentThread().getThreadGroup();
    while (group.getParent() != null) {
      group = group.getParent();
    }
    return group;
  }
}
