package io.timewheel;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.timewheel.internal.stripe.Wheels;
import io.timewheel.internal.wheel.Geometry;
import io.timewheel.internal.worker.Driver;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the executor does beyond the JDK's contract. */
class WheelScheduledExecutorTest {
  private final ManualTime time = new ManualTime();
  private final List<Throwable> reported = new CopyOnWriteArrayList<>();
  private final WheelTimer.Builder builder = WheelTimer.builder().errorHandler(reported::add);
  private final List<Long> millis = new ArrayList<>();
  private final Runnable note = this::noteTime;

  private void noteTime() {
    millis.add(time.nanoTime() / 1_000_000);
  }

  @Test
  void catchingUpKeepsDeadlineOrderWithOtherTasks() {
    var executor = builder.timeSource(time).buildExecutor();
    executor.scheduleAtFixedRate(note, 1, 1, SECONDS);
    Future<Integer> runsBefore = executor.schedule(millis::size, 30_500, MILLISECONDS);
    time.stall(Duration.ofSeconds(60));
    time.advance(Duration.ZERO);
    assertThat(millis).hasSize(60).containsOnly(60_000L);
    assertThat(runsBefore).succeedsWithin(Duration.ZERO).isEqualTo(30);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 100})
  void aSeriesKeepsItsPlaceInTiesAndSlotsAmongFewOrManyTimers(int others) {
    var executor = builder.timeSource(time).buildExecutor();
    List<String> order = new ArrayList<>();
    for (int i = 0; i < others; i++) {
      executor.schedule(note, 1, HOURS);
    }
    executor.scheduleAtFixedRate(() -> order.add("slow"), 30, 30, SECONDS);
    executor.schedule(() -> order.add("once"), 30, SECONDS);
    executor.scheduleAtFixedRate(() -> order.add("fast"), 15, 15, SECONDS);
    assertThat(executor.snapshot().waiting()).isZero();
    assertThat(executor.sample("far2", 1, 5).pending()).isEqualTo(2);
    assertThat(executor.getLongestWait()).isZero();

    time.advance(Duration.ofSeconds(60));

    assertThat(order).containsExactly("fast", "slow", "once", "fast", "fast", "slow", "fast");
  }

  @Test
  void cancelledSeriesLeaveLittleBehindInTheDueQueue() {
    var executor = builder.timeSource(time).buildExecutor();
    executor.scheduleAtFixedRate(note, 1, 1, SECONDS);

    for (int hours = 5000; hours > 0; hours--) {
      executor.scheduleAtFixedRate(note, hours, hours, HOURS).cancel(false);
    }

    assertThat(Wheels.ofCurrentThread(executor.engine).dueRunCount()).isLessThanOrEqualTo(32);
  }

  @Test
  void coalescingRunsOnceAndKeepsTheGrid() {
    builder
        .timeSource(time)
        .missedRuns(MissedRuns.COALESCE)
        .buildExecutor()
        .scheduleAtFixedRate(note, 1, 1, SECONDS);
    time.stall(Duration.ofMillis(60_300));
    time.advance(Duration.ofSeconds(2));
    assertThat(millis).containsExactly(60_300L, 61_000L, 62_000L);
  }

  @Test
  void aFixedDelayCountsFromTheEndOfARun() {
    builder
        .timeSource(time)
        .buildExecutor()
        .scheduleWithFixedDelay(
            () -> {
              note.run();
              time.stall(Duration.ofMillis(300));
            },
            0,
            1,
            SECONDS);
    time.advance(Duration.ofSeconds(3));
    assertThat(millis).containsExactly(0L, 1300L, 2600L);
  }

  @Test
  void cancellingTheLastTaskEndsAShutdown() throws Exception {
    var executor = builder.buildExecutor();
    Future<?> future = executor.schedule(note, 1, HOURS);
    executor.shutdown();
    assertThat(executor.isTerminated()).isFalse();
    future.cancel(false);
    assertThat(executor.awaitTermination(10, SECONDS)).isTrue();
  }

  @Test
  void closeDoesNotWaitForTasksThatAreNotDue() {
    var executor = builder.buildExecutor();
    Future<?> far = executor.schedule(note, 1, HOURS);
    Future<?> due = executor.submit(() -> LockSupport.parkNanos(20_000_000));
    executor.close();
    assertThat(executor.isTerminated()).isTrue();
    assertThat(far).isCancelled();
    assertThat(due).isDone().isNotCancelled();
  }

  @Test
  void aRefusedHandOffFailsTheFutureButNotASeries() {
    var exhausted = new AtomicBoolean(true);
    var noThread = new OutOfMemoryError("unable to create native thread");
    ThreadFactory factory =
        task -> {
          if (exhausted.get()) {
            throw noThread;
          }
          return new Thread(task);
        };
    try (var executor = builder.threadPerTask(true).threadFactory(factory).buildExecutor()) {
      var runs = new AtomicInteger();
      executor.scheduleAtFixedRate(runs::incrementAndGet, 0, 1, MILLISECONDS);
      executor.schedule(runs::decrementAndGet, 1, HOURS);
      var calendarRuns = new AtomicInteger();
      Clock clock = Clock.systemUTC();
      executor.schedule(
          calendarRuns::incrementAndGet, new Every(clock, Duration.ofMillis(5)), clock, true);
      assertThatThrownBy(executor.schedule(note, 20, MILLISECONDS)::get).hasRootCause(noThread);
      assertThat(reported).isNotEmpty().allMatch(failure -> failure.getCause() == noThread);
      exhausted.set(false);
      await().until(() -> runs.get() > 2 && calendarRuns.get() > 2);
    }
  }

  @Test
  void closeOnManualTimeCancelsWhatIsDue() {
    var executor = builder.timeSource(time).buildExecutor();
    Future<?> due = executor.submit(note);
    executor.close();
    assertThat(due).isCancelled();
    assertThat(executor.isTerminated()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 1})
  void aKeyCannotBePostponedPastAClose(long delayNanos) throws Exception {
    // With a delay, the key is still in its slot, where postponing takes a short cut.
    var executor = builder.buildExecutor();
    var release = new Semaphore(0);
    var expired = new CompletableFuture<String>();
    KeyedTimers<String> keys = executor.keyed("keys", expired::complete);
    executor.execute(release::acquireUninterruptibly);
    await().until(release::hasQueuedThreads);
    keys.schedule("due", Duration.ofNanos(delayNanos));
    Thread closer = new Thread(executor::close);
    closer.start();
    await().until(() -> closer.getState() == Thread.State.WAITING && executor.isShutdown());
    Throwable refusal = catchThrowable(() -> keys.schedule("due", Duration.ofHours(1)));
    release.release();
    closer.join();
    assertThat(refusal).isInstanceOf(RejectedExecutionException.class);
    assertThat(expired).isCompletedWithValue("due");
  }

  @Test
  void aKeyThatThrowsAtExpiryLeavesTheWorkerAlive() throws Exception {
    Thread test = Thread.currentThread();
    record Hostile(Thread owner) {
      @Override
      public int hashCode() {
        return 1 / (Thread.currentThread() == owner ? 1 : 0);
      }

      @Override
      public boolean equals(Object other) {
        return this == other;
      }
    }
    try (var executor = builder.buildExecutor()) {
      executor.keyed("keys", key -> {}).schedule(new Hostile(test), Duration.ZERO);
      assertThat(executor.submit(() -> "alive").get()).isEqualTo("alive");
    }
    assertThat(reported).isNotEmpty().allMatch(ArithmeticException.class::isInstance);
  }

  @Test
  void anIdleWorkerTakesOverFromOneThatFailsToStart() throws Exception {
    var calls = new AtomicInteger();
    var fail = new Semaphore(0);
    var release = new Semaphore(0);
    ThreadFactory factory =
        task -> {
          if (calls.incrementAndGet() == 1) {
            return new Thread(task);
          }
          fail.acquireUninterruptibly();
          return null;
        };
    try (var executor = builder.workers(2).threadFactory(factory).buildExecutor()) {
      executor.execute(release::acquireUninterruptibly);
      await().until(release::hasQueuedThreads);
      new Thread(() -> executor.execute(() -> {})).start();
      await().until(fail::hasQueuedThreads);
      release.release();
      await().until(() -> executor.getCompletedTaskCount() == 2);
      Future<String> next = executor.submit(() -> "ran");
      fail.release(100);
      assertThat(next.get()).isEqualTo("ran");
    }
  }

  @Test
  void runningTheLastTaskByHandEndsAShutdown() throws Exception {
    var executor = builder.buildExecutor();
    Future<?> future = executor.schedule(note, 1, HOURS);
    executor.shutdown();
    ((Runnable) future).run();
    assertThat(executor.awaitTermination(10, SECONDS)).isTrue();
  }

  @Test
  void aFailureInExecuteReachesTheErrorHandler() throws Exception {
    var failure = new IllegalStateException();
    Runnable failing =
        () -> {
          throw failure;
        };
    try (var executor = builder.buildExecutor()) {
      executor.execute(failing);
      assertThatThrownBy(executor.submit(failing)::get).hasCause(failure);
    }
    assertThat(reported).containsExactly(failure);
  }

  @Test
  void keysOutliveTheFirstHalfOfAShutdown() {
    var executor = builder.timeSource(time).buildExecutor();
    List<String> expired = new ArrayList<>();
    KeyedTimers<String> keys = executor.keyed("keys", expired::add);
    executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(true);

    executor.shutdownExceptKeys();
    assertThatThrownBy(() -> executor.execute(note)).isInstanceOf(RejectedExecutionException.class);
    assertThat(executor.isTerminated()).isFalse();
    keys.schedule("soon", Duration.ofSeconds(1));
    keys.schedule("late", Duration.ofHours(1));

    executor.shutdown(Duration.ofSeconds(30));
    assertThatThrownBy(() -> keys.schedule("new", Duration.ZERO))
        .isInstanceOf(RejectedExecutionException.class);
    assertThatThrownBy(() -> keys.schedule("soon", Duration.ofHours(1)))
        .isInstanceOf(RejectedExecutionException.class);
    time.advance(Duration.ofSeconds(1));
    assertThat(expired).containsExactly("soon");
    assertThat(executor.isTerminated()).isTrue();
  }

  @Test
  void aStallShowsWhileItLasts() {
    var executor = builder.timeSource(time).buildExecutor();
    List<Duration> seen = new ArrayList<>();
    executor.execute(
        () -> {
          time.stall(Duration.ofSeconds(2));
          executor.execute(note);
          time.stall(Duration.ofSeconds(5));
          seen.addAll(List.of(executor.getLongestRun(), executor.getLongestWait()));
        });
    time.advance(Duration.ofSeconds(10));
    assertThat(seen).containsExactly(Duration.ofSeconds(7), Duration.ofSeconds(5));
    assertThat(List.of(executor.getLongestRun(), executor.getLongestWait()))
        .containsOnly(Duration.ZERO);
  }

  @Test
  void aPoolThatCannotStartRefusesTheTask() {
    try (var executor = builder.threadFactory(task -> null).buildExecutor()) {
      assertThatThrownBy(() -> executor.execute(note))
          .isInstanceOf(RejectedExecutionException.class);
      assertThat(executor.snapshot().totals().scheduled()).isZero();
    }
  }

  @Test
  void threadPerTaskIsBoundedWithoutBlockingTheDriver() {
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    var release = new Semaphore(0);
    try (var executor = builder.threadPerTask(true).workers(2).buildExecutor()) {
      for (int i = 1; i <= 6; i++) {
        executor.schedule(
            () -> {
              threads.add(Thread.currentThread());
              release.acquireUninterruptibly();
            },
            3L * i,
            MILLISECONDS);
      }
      await().until(() -> executor.snapshot().waiting() == 4 && executor.snapshot().pending() == 0);
      assertThat(executor.getActiveCount()).isEqualTo(2);
      release.release(6);
    }
    assertThat(threads).hasSize(6);
  }

  @Test
  void reportsABacklogOnceAMinuteAndThenSleepsAgain() {
    var clock = new AtomicLong();
    List<String> warnings = new CopyOnWriteArrayList<>();
    var executor =
        builder
            .timeSource(clock::get)
            .buildExecutor(
                new ExecutorHooks() {
                  @Override
                  public void backlog(long waiting, Duration longestWait, List<String> running) {
                    warnings.add(waiting + " " + longestWait + " " + running);
                  }
                });
    var release = new Semaphore(0);
    executor
        .<String>keyed("slow", key -> release.acquireUninterruptibly())
        .schedule("key", Duration.ZERO);
    await().until(release::hasQueuedThreads);
    executor.execute(note);
    Driver driver = executor.engine.driver();
    for (int seconds : new int[] {4, 6, 30, 66}) {
      clock.set(SECONDS.toNanos(seconds));
      await()
          .until(
              () -> {
                driver.wakeBy(0);
                return driver.asleepUntilNanos() > SECONDS.toNanos(seconds)
                    && driver.asleepUntilNanos() != Geometry.NEVER;
              });
    }
    assertThat(warnings).containsExactly("1 PT6S [slow]", "1 PT1M6S [slow]");
    release.release();
    await().until(() -> executor.getCompletedTaskCount() == 2);
    clock.set(SECONDS.toNanos(200));
    driver.wakeBy(0);
    await().until(() -> driver.asleepUntilNanos() == Geometry.NEVER);
    executor.close();
    assertThat(warnings).hasSize(2);
  }

  @Test
  void noticesAForwardStepOfTheWallClockWithinAMinute() {
    try (var executor = builder.timeSource(() -> time.nanoTime()).buildExecutor()) {
      var runs = new AtomicInteger();
      Future<?> daily =
          executor.schedule(
              runs::incrementAndGet,
              new Every(time.clock(), Duration.ofDays(1)),
              time.clock(),
              true);
      Driver driver = executor.engine.driver();
      long wakeNanos =
          await()
              .until(
                  () -> driver.asleepUntilNanos(),
                  nanos -> nanos > 0 && nanos <= SECONDS.toNanos(60));
      time.stepWallClock(Duration.ofDays(1));
      time.stall(Duration.ofNanos(wakeNanos).plusMillis(1));
      driver.wakeBy(0);
      await().until(() -> runs.get() == 1);
      assertThat(daily.cancel(false)).isTrue();
    }
  }
}
