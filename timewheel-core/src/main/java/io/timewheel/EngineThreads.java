package io.timewheel;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Numbers and counts an engine's threads, so that termination can mean the last one is done. */
@SuppressWarnings("ThreadLocalUsage") // A thread's number is particular to one engine.
final class EngineThreads {
  /** The number of every thread that is not the engine's. */
  static final int FOREIGN = 0;

  /** One more than the live threads, until {@link #noMore}. */
  private final AtomicInteger live = new AtomicInteger(1);

  private final AtomicBoolean closed = new AtomicBoolean();
  private final CountDownLatch terminated = new CountDownLatch(1);
  private final AtomicInteger lastNumber = new AtomicInteger();
  private final ThreadLocal<Integer> number = ThreadLocal.withInitial(() -> FOREIGN);
  private final Map<Integer, Thread> members = new ConcurrentHashMap<>();

  /** Called before a thread is started; {@link #exited} follows even if it fails to start. */
  void starting() {
    live.incrementAndGet();
  }

  void entered() {
    int mine = lastNumber.incrementAndGet();
    while (mine == FOREIGN || members.putIfAbsent(mine, Thread.currentThread()) != null) {
      mine = lastNumber.incrementAndGet();
    }
    number.set(mine);
  }

  int currentNumber() {
    return number.get();
  }

  @Nullable Thread numbered(int threadNumber) {
    return members.get(threadNumber);
  }

  /** Called by a thread that has {@link #entered}, as its last act. */
  void left() {
    forgetCurrent();
    exited();
  }

  /** Runs a task on a borrowed thread, which must not wait for termination meanwhile. */
  void runAsMember(Runnable task) {
    entered();
    try {
      task.run();
    } finally {
      forgetCurrent();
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
    if (currentNumber() == FOREIGN) {
      try {
        terminated.await();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void forgetCurrent() {
    members.remove(currentNumber());
    number.remove();
  }
}
