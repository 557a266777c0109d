package io.timewheel;

import static io.timewheel.internal.wheel.Geometry.NEVER;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.timewheel.internal.stripe.Wheels;
import io.timewheel.internal.wheel.WheelInvariants;
import io.timewheel.internal.worker.Driver;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which threads run tasks, what they inherit, and how often they wake. */
class WorkersTest {
  private static final InheritableThreadLocal<String> CUSTOMER = new InheritableThreadLocal<>();

  private final String name = "timer-" + UUID.randomUUID();
  private final WheelTimer.Builder builder = WheelTimer.builder().name(name);

  private static String describeThread() {
    Thread thread = Thread.currentThread();
    return CUSTOMER.get()
        + " "
        + thread.getContextClassLoader()
        + " "
        + thread.getPriority()
        + " "
        + thread.isDaemon()
        + " "
        + thread.getThreadGroup().getName();
  }

  @ParameterizedTest
  @ValueSource(strings = {"own threads", "factory", "thread per task", "driver"})
  @SuppressWarnings("ThreadPriorityCheck")
  void noThreadTakesAnythingFromACaller(String kind) throws Exception {
    switch (kind) {
      case "factory" -> builder.threadFactory(Thread::new);
      case "thread per task" -> builder.threadFactory(Thread::new).threadPerTask(true);
      case "driver" -> builder.executor(Runnable::run);
      default -> {}
    }
    int tasks = kind.equals("driver") ? 1 : 4;
    Set<String> seen = ConcurrentHashMap.newKeySet();
    var together = new java.util.concurrent.Phaser(tasks + 1);
    try (WheelTimer timer = builder.workers(4).build()) {
      Runnable task =
          () -> {
            seen.add(describeThread());
            CUSTOMER.set("left by a task");
            together.arriveAndAwaitAdvance();
          };
      Thread request =
          new Thread(
              new ThreadGroup("requests"),
              () -> {
                CUSTOMER.set("Ann");
                IntStream.range(0, tasks).forEach(i -> timer.schedule(task, Duration.ZERO));
              });
      request.setDaemon(true);
      request.setPriority(Thread.MIN_PRIORITY);
      request.setContextClassLoader(new ClassLoader() {});
      request.start();
      together.arriveAndAwaitAdvance();
    }
    assertThat(seen)
        .containsExactly(
            "null " + Thread.currentThread().getContextClassLoader() + " 5 false main");
  }

  @Test
  void aThreadFactoryMayNeedALockThatTheFirstCallerHolds() throws Exception {
    Object lock = new Object();
    ThreadFactory factory =
        task -> {
          synchronized (lock) {
            return new Thread(task);
          }
        };
    try (var executor = builder.threadFactory(factory).buildExecutor()) {
      Future<String> future;
      synchronized (lock) {
        future = executor.submit(() -> "ran");
      }
      assertThat(future.get()).isEqualTo("ran");
    }
  }

  @Test
  void aTimerThatIsNotYetDueGetsASpareWorkerWhileAnotherIsBlocked() throws Exception {
    try (var executor = builder.workers(3).buildExecutor()) {
      var release = new Semaphore(0);
      for (int round = 0; round < 50; round++) {
        executor.schedule(() -> release.acquireUninterruptibly(), 1, MILLISECONDS);
        executor.schedule(() -> release.acquireUninterruptibly(), 2, MILLISECONDS);
        executor.schedule(() -> release.release(2), 4, MILLISECONDS).get();
        await().pollInterval(Duration.ofMillis(1)).until(() -> executor.getActiveCount() == 0);
      }
      assertThat(executor.getCompletedTaskCount()).isEqualTo(150);
    }
  }

  @Test
  void aBlockedWorkerDoesNotHoldUpACascade() {
    var clock = new AtomicLong();
    var release = new Semaphore(0);
    try (WheelTimer timer = builder.timeSource(clock::get).build()) {
      timer.schedule(release::acquireUninterruptibly, Duration.ZERO);
      await().until(release::hasQueuedThreads);
      IntStream.range(0, 10_000).forEach(i -> timer.schedule(() -> {}, 20, SECONDS));
      Driver driver = timer.engine.driver();
      await()
          .until(
              driver::asleepUntilNanos,
              nanos -> nanos > SECONDS.toNanos(15) && nanos < MILLISECONDS.toNanos(16_384));

      clock.set(MILLISECONDS.toNanos(16_383));
      driver.wakeBy(0);
      await()
          .until(
              driver::asleepUntilNanos,
              nanos -> nanos > MILLISECONDS.toNanos(16_384) && nanos != NEVER);
      assertThat(WheelInvariants.largestSlotBy(Wheels.ofCurrentThread(timer.engine), 16_384))
          .isLessThan(256);
      release.release();
    }
  }

  /** The JVM counts a thread's sleeps, so this does not depend on how fast the machine is. */
  @Test
  void aLoneSeriesSleepsOnceForEachRun() {
    try (var executor = builder.workers(4).buildExecutor()) {
      var runs = new AtomicInteger();
      executor.scheduleWithFixedDelay(runs::incrementAndGet, 2, 2, MILLISECONDS);
      await().until(() -> runs.get() > 5);
      long sleepsBefore = sleeps();
      int runsBefore = runs.get();
      await().until(() -> runs.get() > runsBefore + 200);
      long sleeps = sleeps() - sleepsBefore;
      assertThat((double) sleeps / (runs.get() - runsBefore)).isBetween(0.1, 1.2);
    }
  }

  private long sleeps() {
    return Stream.of(ManagementFactory.getThreadMXBean().dumpAllThreads(false, false, 0))
        .filter(thread -> thread.getThreadName().startsWith(name))
        .mapToLong(java.lang.management.ThreadInfo::getWaitedCount)
        .sum();
  }
}
