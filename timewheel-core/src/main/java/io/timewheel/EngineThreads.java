package io.timewheel;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** Counts an engine's threads, so that termination can mean that the last one is done. */
final class EngineThreads {
  /** One more than the live threads, until {@link #noMore}. */
  private final AtomicInteger live = new AtomicInteger(1);

  private final AtomicBoolean closed = new AtomicBoolean();
  private final CountDownLatch terminated = new CountDownLatch(1);
  private final Set<Thread> members = ConcurrentHashMap.newKeySet();

  /** Called before a thread is started; {@link #exited} follows even if it fails to start. */
  void starting() {
    live.incrementAndGet();
  }

  void entered() {
    members.add(Thread.currentThread());
  }

  /** Called by a thread that has {@link #entered}, as its last act. */
  void left() {
    members.remove(Thread.currentThread());
    exited();
  }

  /** Runs a task on a borrowed thread, which must not wait for termination meanwhile. */
  void runAsMember(Runnable task) {
    entered();
    try {
      task.run();
    } finally {
      members.remove(Thread.currentThread());
    }
  }

  void exited() {
    if (live.decrementAndGet() == 0) {
      terminated.countDown();
    }
  }

  void noMore() {
    if (closed.compareAndSet(false, true)) {
      exited();
    }
  }

  boolean isTerminated() {
    return terminated.getCount() == 0;
  }

  boolean await(long timeout, TimeUnit unit) throws InterruptedException {
    return terminated.await(timeout, unit);
  }

  /** Waits without limit, except on one of these threads or after an interrupt, which is kept. */
  void awaitFromOutside() {
    if (!members.contains(Thread.currentThread())) {
      try {
        terminated.await();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
