package io.timewheel;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** One contract, run against the JDK's executor and ours. */
class ScheduledExecutorContractTest {
  @Nested
  class Jdk extends Contract<ScheduledThreadPoolExecutor> {
    @Override
    ScheduledThreadPoolExecutor create(int poolSize) {
      return new ScheduledThreadPoolExecutor(poolSize);
    }

    @Override
    void setPolicies(boolean periodic, boolean delayed) {
      executor.setContinueExistingPeriodicTasksAfterShutdownPolicy(periodic);
      executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(delayed);
    }
  }

  @Nested
  class OnTheWheel extends Contract<WheelScheduledExecutor> {
    @Override
    WheelScheduledExecutor create(int poolSize) {
      return new WheelScheduledExecutor(poolSize);
    }

    @Override
    void setPolicies(boolean periodic, boolean delayed) {
      executor.setContinueExistingPeriodicTasksAfterShutdownPolicy(periodic);
      executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(delayed);
    }
  }

  abstract static class Contract<E extends ScheduledExecutorService> {
    static final Runnable NOTHING = () -> {};

    E executor;
    final AtomicInteger runs = new AtomicInteger();
    final Runnable count = runs::incrementAndGet;
    final CountDownLatch started = new CountDownLatch(1);
    final CountDownLatch release = new CountDownLatch(1);
    final CountDownLatch interrupted = new CountDownLatch(1);

    abstract E create(int poolSize);

    abstract void setPolicies(boolean periodic, boolean delayed);

    @BeforeEach
    void open() {
      executor = create(1);
    }

    @AfterEach
    void close() throws InterruptedException {
      release.countDown();
      executor.shutdownNow();
      assertThat(executor.awaitTermination(10, SECONDS)).isTrue();
    }

    Future<?> occupyWorker() throws InterruptedException {
      Future<?> future =
          executor.submit(
              () -> {
                started.countDown();
                try {
                  release.await();
                } catch (InterruptedException e) {
                  interrupted.countDown();
                  Thread.currentThread().interrupt();
                }
              });
      started.await();
      return future;
    }

    @Test
    void givesResults() throws Exception {
      assertThat(executor.schedule(() -> "late", 2, MILLISECONDS).get()).isEqualTo("late");
      assertThat(executor.schedule(count, -1, DAYS).get()).isNull();
      assertThat(executor.submit(count, "given").get()).isEqualTo("given");
      assertThat(runs).hasValue(2);
    }

    @Test
    void isNeverEarly() throws Exception {
      for (long delay = 1; delay < 3_000_000; delay += 170_001) {
        long deadline = System.nanoTime() + delay;
        assertThat(executor.schedule(System::nanoTime, delay, NANOSECONDS).get() - deadline)
            .isNotNegative();
      }
    }

    @Test
    void aFailureGoesToTheFuture() {
      var failure = new IOException("checked");
      Future<?> future =
          executor.submit(
              () -> {
                throw failure;
              });
      assertThatExceptionOfType(ExecutionException.class)
          .isThrownBy(future::get)
          .withCause(failure);
      assertThat(future.cancel(true)).isFalse();
      assertThat(future).isDone().isNotCancelled();
    }

    @Test
    void aFailureEndsASeries() {
      Future<?> future =
          executor.scheduleAtFixedRate(
              () -> {
                if (runs.incrementAndGet() == 3) {
                  throw new InternalError();
                }
              },
              0,
              1,
              MILLISECONDS);
      assertThatThrownBy(future::get).hasCauseInstanceOf(InternalError.class);
      assertThat(runs).hasValue(3);
    }

    @Test
    void refusesBadArguments() {
      assertThatNullPointerException().isThrownBy(() -> executor.execute(null));
      assertThatNullPointerException().isThrownBy(() -> executor.submit(null, "result"));
      assertThatNullPointerException().isThrownBy(() -> executor.schedule(NOTHING, 1, null));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> executor.scheduleAtFixedRate(NOTHING, 0, 0, SECONDS));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> executor.scheduleWithFixedDelay(NOTHING, 0, -1, SECONDS));
    }

    @Test
    void futuresTellTheirDelay() throws Exception {
      ScheduledFuture<?> hour = executor.schedule(NOTHING, 1, HOURS);
      ScheduledFuture<?> never = executor.schedule(NOTHING, Long.MAX_VALUE, DAYS);
      ScheduledFuture<?> past = executor.schedule(NOTHING, 1, MILLISECONDS);
      past.get();
      assertThat(hour.getDelay(MINUTES)).isBetween(50L, 59L);
      assertThat(never.getDelay(DAYS)).isGreaterThan(36_500);
      assertThat(past.getDelay(NANOSECONDS)).isNegative();
      assertThat(Stream.of(never, past, hour).sorted()).containsExactly(past, hour, never);
      assertThatThrownBy(() -> hour.get(1, MILLISECONDS)).isInstanceOf(TimeoutException.class);
    }

    @Test
    void cancelReleasesAWaitingThread() throws Exception {
      Future<?> future = executor.scheduleWithFixedDelay(NOTHING, 0, Long.MAX_VALUE, DAYS);
      var outcome = new CompletableFuture<Throwable>();
      Thread waiter = new Thread(() -> outcome.complete(catchThrowable(future::get)));
      waiter.start();
      await().until(() -> waiter.getState() == Thread.State.WAITING);
      assertThat(future.cancel(false)).isTrue();
      assertThat(future.cancel(false)).isFalse();
      assertThat(outcome.get()).isInstanceOf(CancellationException.class);
    }

    @Test
    void aTaskWaitingForAWorkerCanBeCancelled() throws Exception {
      occupyWorker();
      assertThat(executor.submit(count).cancel(false)).isTrue();
      release.countDown();
      executor.submit(NOTHING).get();
      assertThat(runs).hasValue(0);
    }

    @Test
    void cancelInterruptsOnlyTheRunningTask() throws Exception {
      Future<?> running = occupyWorker();
      Future<Boolean> next = executor.submit(() -> Thread.currentThread().isInterrupted());
      assertThat(running.cancel(true)).isTrue();
      interrupted.await();
      assertThat(running).isCancelled();
      assertThat(next.get()).isFalse();
    }

    @Test
    void aSeriesThatCancelsItselfNeverRunsAgain() throws Exception {
      var self = new CompletableFuture<Future<?>>();
      self.complete(
          executor.scheduleAtFixedRate(
              () -> {
                runs.incrementAndGet();
                self.join().cancel(false);
              },
              0,
              1,
              NANOSECONDS));
      executor.schedule(NOTHING, 5, MILLISECONDS).get();
      assertThat(runs).hasValue(1);
    }

    @Test
    void aFixedRateCatchesUpWithoutOverlap() {
      executor = create(4);
      var inside = new AtomicInteger();
      var most = new AtomicInteger();
      executor.scheduleAtFixedRate(
          () -> {
            most.accumulateAndGet(inside.incrementAndGet(), Math::max);
            LockSupport.parkNanos(50_000);
            runs.incrementAndGet();
            inside.decrementAndGet();
          },
          0,
          1,
          MICROSECONDS);
      await().until(() -> runs.get() > 200);
      assertThat(most).hasValue(1);
    }

    @Test
    void oneWorkerRunsTasksInOrder() throws Exception {
      occupyWorker();
      List<Integer> order = new CopyOnWriteArrayList<>();
      IntStream.range(0, 2000).forEach(i -> executor.execute(() -> order.add(i)));
      release.countDown();
      executor.submit(NOTHING).get();
      assertThat(order).hasSize(2000).isSorted();
    }

    @Test
    void invokesAllAndAny() throws Exception {
      List<Callable<Integer>> tasks = List.of(() -> 1 / runs.get(), () -> 2);
      assertThat(executor.invokeAll(tasks)).allMatch(Future::isDone);
      assertThat(executor.invokeAny(tasks)).isEqualTo(2);
      occupyWorker();
      assertThat(executor.invokeAll(tasks, 1, MILLISECONDS)).allMatch(Future::isCancelled);
    }

    @Test
    void shutdownCancelsSeriesAndKeepsDelayedTasks() throws Exception {
      occupyWorker();
      Future<?> series = executor.scheduleAtFixedRate(NOTHING, 1, 1, HOURS);
      executor.schedule(count, 20, MILLISECONDS);
      executor.shutdown();
      assertThat(series).isCancelled();
      assertThat(executor.isShutdown()).isTrue();
      assertThat(executor.isTerminated()).isFalse();
      assertThatThrownBy(() -> executor.execute(NOTHING))
          .isInstanceOf(RejectedExecutionException.class);
      release.countDown();
      assertThat(executor.awaitTermination(10, SECONDS)).isTrue();
      assertThat(runs).hasValue(1);
    }

    @Test
    void shutdownPoliciesCanBeReversed() throws Exception {
      setPolicies(true, false);
      Future<?> delayed = executor.schedule(NOTHING, 1, HOURS);
      Future<?> series = executor.scheduleWithFixedDelay(count, 0, 1, MILLISECONDS);
      executor.shutdown();
      assertThat(delayed).isCancelled();
      int before = runs.get();
      await().until(() -> runs.get() > before + 3);
      setPolicies(false, false);
      assertThat(executor.awaitTermination(10, SECONDS)).isTrue();
      assertThat(series).isCancelled();
    }

    @Test
    void shutdownNowInterruptsAndReturnsTheRest() throws Exception {
      occupyWorker();
      Object waiting = executor.submit(count);
      Object delayed = executor.schedule(count, 1, HOURS);
      assertThat(new ArrayList<Object>(executor.shutdownNow()))
          .containsExactlyInAnyOrder(waiting, delayed);
      interrupted.await();
      assertThat(executor.awaitTermination(10, SECONDS)).isTrue();
      assertThat(runs).hasValue(0);
    }

    @Test
    void anUnusedExecutorTerminatesAtOnce() {
      executor.shutdown();
      assertThat(executor.isTerminated()).isTrue();
    }
  }
}
