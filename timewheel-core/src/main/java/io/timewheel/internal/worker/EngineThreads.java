package io.timewheel.internal.worker;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Starts and counts an engine's threads, so that termination can mean that the last has ended. */
public final class EngineThreads {
  private final @Nullable ClassLoader classLoader = Thread.currentThread().getContextClassLoader();
  private final ThreadGroup group = rootGroup();

  /** One more than the live threads, until {@link #expectNoMore}. */
  private final AtomicInteger live = new AtomicInteger(1);

  private final AtomicBoolean closed = new AtomicBoolean();
  private final CountDownLatch terminated = new CountDownLatch(1);

  private final AtomicInteger workerNumbers = new AtomicInteger();
  private final EngineConfig config;

  EngineThreads(EngineConfig config) {
    this.config = config;
  }

  /**
   * Creates a thread that takes nothing from the calling one: no inheritable thread-local, priority
   * or group, and the class loader of the thread that built the engine. A thread factory is only
   * ever called on such a thread, so the workers inherit nothing from a caller either.
   */
  @SuppressWarnings("ThreadPriorityCheck") // Only undoes what the thread would inherit.
  Thread newCleanThread(Runnable body, String role, boolean daemon) {
    Thread thread = new Thread(group, body, String.join("-", config.name(), role), 0, false);
    thread.setDaemon(daemon);
    thread.setPriority(Thread.NORM_PRIORITY);
    thread.setContextClassLoader(classLoader);
    return thread;
  }

  /** Must be called on a {@linkplain #newCleanThread clean thread}. */
  Thread newWorker(Runnable body) {
    ThreadFactory factory = config.threadFactory();
    return factory == null
        ? newCleanThread(body, "worker-" + workerNumbers.incrementAndGet(), config.daemon())
        : requireNonNull(factory.newThread(body), "The thread factory gave no thread");
  }

  /** Starts a thread whose last act is to call {@link #exited}. */
  void start(Thread thread) {
    live.incrementAndGet();
    try {
      thread.start();
    } catch (Throwable failure) {
      exited();
      throw failure;
    }
  }

  void exited() {
    if (live.decrementAndGet() == 0) {
      terminated.countDown();
    }
  }

  public boolean isTerminated() {
    return terminated.getCount() == 0;
  }

  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    return terminated.await(timeout, unit);
  }

  void awaitTermination() throws InterruptedException {
    terminated.await();
  }

  void expectNoMore() {
    if (closed.compareAndSet(false, true)) {
      exited();
    }
  }

  /** The outermost group below the system's own, which is "main" in an ordinary JVM. */
  private static ThreadGroup rootGroup() {
    ThreadGroup group = Thread.currentThread().getThreadGroup();
    while (group.getParent() != null && group.getParent().getParent() != null) {
      group = group.getParent();
    }
    return group;
  }
}
