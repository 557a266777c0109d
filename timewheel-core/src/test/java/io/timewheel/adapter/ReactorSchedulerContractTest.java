package io.timewheel.adapter;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.timewheel.WheelTimer;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** What Reactor's parallel scheduler does, on it and on ours. */
class ReactorSchedulerContractTest {
  private static final int THREADS = 4;
  static final Runnable NOTHING = () -> {};

  @Nested
  class OnReactor extends Contract {
    @Override
    Scheduler newScheduler(ThreadFactory threads) {
      return Schedulers.newParallel(THREADS, threads);
    }
  }

  @Nested
  class OnTheWheel extends Contract {
    @Override
    Scheduler newScheduler(ThreadFactory threads) {
      return new ReactorScheduler(
          WheelTimer.builder().workers(THREADS).threadFactory(threads).build());
    }
  }

  abstract static class Contract {
    private final List<Throwable> uncaught = new CopyOnWriteArrayList<>();
    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final AtomicInteger runs = new AtomicInteger();
    private final CompletableFuture<Void> gate = new CompletableFuture<>();
    private Scheduler scheduler;
    private Scheduler.Worker worker;

    abstract Scheduler newScheduler(ThreadFactory threads);

    @BeforeEach
    void open() {
      scheduler =
          newScheduler(
              task -> {
                Thread thread = new Thread(task);
                thread.setUncaughtExceptionHandler((where, failure) -> uncaught.add(failure));
                threads.add(thread);
                return thread;
              });
      scheduler.init();
      worker = scheduler.createWorker();
    }

    @AfterEach
    void dispose() {
      gate.complete(null);
      scheduler.dispose();
      Schedulers.resetOnScheduleHooks();
      Schedulers.resetOnHandleError();
    }

    @Test
    void aTaskRunsOnTheSchedulersThreadAndIsThenDisposed() {
      CompletableFuture<Thread> ranOn = new CompletableFuture<>();
      Disposable task = scheduler.schedule(() -> ranOn.complete(Thread.currentThread()));

      assertThat(ranOn.join()).isIn(threads);
      await().until(task::isDisposed);
      await().until(worker.schedule(NOTHING)::isDisposed);
    }

    @Test
    void aDelayedTaskIsNeverEarly() {
      long start = scheduler.now(NANOSECONDS);
      CompletableFuture<Long> direct = new CompletableFuture<>();
      CompletableFuture<Long> inWorker = new CompletableFuture<>();
      scheduler.schedule(() -> direct.complete(System.nanoTime()), 20, MILLISECONDS);
      worker.schedule(() -> inWorker.complete(System.nanoTime()), 20, MILLISECONDS);
      worker.schedule(NOTHING);

      assertThat(List.of(direct.join(), inWorker.join()))
          .allMatch(ran -> ran - start >= MILLISECONDS.toNanos(20));
    }

    @Test
    void nowInMillisecondsIsTheWallClock() {
      long before = System.currentTimeMillis();
      assertThat(scheduler.now(MILLISECONDS)).isBetween(before, System.currentTimeMillis());
    }

    @Test
    void aNegativeDelayIsDueAndAHugeOneIsNot() {
      Disposable never = worker.schedule(NOTHING, Long.MAX_VALUE, DAYS);

      await().until(worker.schedule(NOTHING, -1, HOURS)::isDisposed);
      await().until(scheduler.schedule(NOTHING, -1, HOURS)::isDisposed);
      assertThat(never.isDisposed()).isFalse();
    }

    @Test
    void aDisposedTaskThatWasDueDoesNotRun() {
      worker.schedule(gate::join);
      Disposable task = worker.schedule(runs::incrementAndGet);
      task.dispose();
      gate.complete(null);

      await().until(worker.schedule(NOTHING)::isDisposed);
      assertThat(task.isDisposed()).isTrue();
      assertThat(runs).hasValue(0);
    }

    @Test
    void aPeriodicTaskRepeatsUntilItDisposesItself() {
      for (long period : new long[] {1, 0}) {
        runs.set(0);
        CompletableFuture<Disposable> self = new CompletableFuture<>();
        Runnable task =
            () -> {
              if (runs.incrementAndGet() == 5) {
                self.join().dispose();
              }
            };
        self.complete(scheduler.schedulePeriodically(task, 0, period, MILLISECONDS));

        await().until(self.join()::isDisposed);
        Mono.delay(Duration.ofMillis(10), scheduler).block();
        assertThat(runs).hasValue(5);
      }
    }

    @Test
    void aTaskWithNoPeriodLetsOthersRun() {
      worker.schedulePeriodically(NOTHING, 0, 0, MILLISECONDS);

      await().until(worker.schedule(NOTHING, 1, MILLISECONDS)::isDisposed);
    }

    @Test
    void aWorkersTasksNeverOverlap() {
      AtomicInteger running = new AtomicInteger();
      AtomicInteger most = new AtomicInteger();
      Runnable task =
          () -> {
            most.accumulateAndGet(running.incrementAndGet(), Math::max);
            LockSupport.parkNanos(1);
            running.decrementAndGet();
            runs.incrementAndGet();
          };
      IntStream.range(0, 2000).parallel().forEach(i -> worker.schedule(task, i % 3, MILLISECONDS));

      await().atMost(Duration.ofMinutes(1)).until(() -> runs.get() == 2000);
      assertThat(most).hasValue(1);
    }

    @Test
    void operatorsKeepTheirOrder() {
      List<Integer> expected = IntStream.range(0, 10_000).boxed().toList();
      Flux<Integer> numbers = Flux.fromIterable(expected);

      assertThat(numbers.publishOn(scheduler, 8).collectList().block()).isEqualTo(expected);
      assertThat(numbers.delaySequence(Duration.ofMillis(2), scheduler).collectList().block())
          .isEqualTo(expected);
      assertThat(
              Flux.interval(Duration.ofMillis(1), scheduler).take(3, false).collectList().block())
          .containsExactly(0L, 1L, 2L);
    }

    @Test
    void aTimeOutFiresOnlyWithoutAnAnswer() {
      assertThat(Mono.just(1).hide().timeout(Duration.ofHours(1), scheduler).block()).isOne();
      assertThatThrownBy(Mono.never().timeout(Duration.ofMillis(1), scheduler)::block)
          .hasCauseInstanceOf(TimeoutException.class);
    }

    @Test
    void disposingAWorkerEndsItsTasksAndNoOthers() {
      Disposable delayed = worker.schedule(NOTHING, 1, HOURS);
      Disposable periodic = worker.schedulePeriodically(NOTHING, 1, 1, HOURS);

      worker.dispose();

      assertThat(List.of(worker, delayed, periodic)).allMatch(Disposable::isDisposed);
      assertRefused(() -> worker.schedule(NOTHING));
      await().until(scheduler.createWorker().schedule(NOTHING)::isDisposed);
    }

    @Test
    void tasksThatAreOverAreLetGo() {
      List<WeakReference<Runnable>> tasks =
          List.of(
              scheduled(worker::schedule),
              scheduled(task -> worker.schedule(task, 1, HOURS).dispose()),
              scheduled(task -> worker.schedulePeriodically(task, 1, 1, HOURS).dispose()),
              scheduled(task -> scheduler.schedule(task, 1, HOURS).dispose()));

      await()
          .until(
              () -> {
                System.gc();
                return tasks.stream().allMatch(task -> task.refersTo(null));
              });
    }

    @Test
    void theScheduleHookWrapsEachTaskOnce() {
      AtomicInteger wrapped = new AtomicInteger();
      Schedulers.onScheduleHook(
          "test",
          task -> {
            wrapped.incrementAndGet();
            return runs::incrementAndGet;
          });

      scheduler.schedule(NOTHING);
      scheduler.schedule(NOTHING, 1, MILLISECONDS);
      scheduler.schedulePeriodically(NOTHING, 0, 1, HOURS);
      worker.schedule(NOTHING);
      worker.schedule(NOTHING, 1, MILLISECONDS);
      worker.schedulePeriodically(NOTHING, 0, 1, HOURS);

      await().until(() -> runs.get() == 6);
      assertThat(wrapped).hasValue(6);
    }

    @Test
    void aFailureGoesToTheThreadsHandlerAndTheHookAndEndsNothing() {
      List<Throwable> hooked = new CopyOnWriteArrayList<>();
      Schedulers.onHandleError((thread, failure) -> hooked.add(failure));
      RuntimeException failure = new IllegalStateException("expected");
      Runnable failing =
          () -> {
            throw failure;
          };

      scheduler.schedule(failing);
      worker.schedule(failing);
      await().until(() -> hooked.size() == 2);
      assertThat(uncaught).containsExactly(failure, failure);

      worker.schedulePeriodically(failing, 0, 1, MILLISECONDS);
      await().until(() -> hooked.size() > 5);
      assertThat(hooked).containsOnly(failure);
    }

    @Test
    void aWorkerOutlivesAnErrorHookThatThrows() {
      Schedulers.onHandleError(
          (thread, failure) -> {
            throw new IllegalStateException("expected");
          });
      worker.schedule(
          () -> {
            throw new IllegalArgumentException("expected");
          });

      await().until(worker.schedule(NOTHING)::isDisposed);
    }

    @Test
    void disposeRefusesTasksDropsThoseWaitingAndEndsTheThreads() {
      CompletableFuture<Void> started = new CompletableFuture<>();
      worker.schedule(
          () -> {
            started.complete(null);
            gate.join();
          });
      worker.schedule(runs::incrementAndGet);
      scheduler.schedule(runs::incrementAndGet, 1, HOURS);
      started.join();
      assertThat(scheduler.isDisposed()).isFalse();

      scheduler.dispose();
      gate.complete(null);

      assertThat(scheduler.isDisposed()).isTrue();
      assertRefused(() -> scheduler.schedule(NOTHING));
      assertRefused(() -> scheduler.schedule(NOTHING, 1, HOURS));
      assertRefused(() -> scheduler.schedulePeriodically(NOTHING, 1, 1, HOURS));
      assertRefused(() -> worker.schedule(NOTHING));
      assertRefused(() -> scheduler.createWorker().schedule(NOTHING));
      assertThatIllegalStateException().isThrownBy(scheduler::init);
      scheduler.disposeGracefully().block();
      await().until(() -> threads.stream().noneMatch(Thread::isAlive));
      assertThat(runs).hasValue(0);
    }

    @Test
    void aTaskCanDisposeItsScheduler() {
      scheduler.schedule(scheduler::dispose);

      await().until(() -> scheduler.isDisposed() && threads.stream().noneMatch(Thread::isAlive));
    }

    @Test
    void disposeGracefullyIsLazyAndWaitsForTheTasksThatAreDue() {
      worker.schedule(gate::join);
      worker.schedule(runs::incrementAndGet);
      scheduler.schedulePeriodically(NOTHING, 1, 1, HOURS);
      Mono<Void> disposal = scheduler.disposeGracefully();
      assertThat(scheduler.isDisposed()).isFalse();

      CompletableFuture<Void> done = disposal.toFuture();
      assertThat(scheduler.isDisposed()).isTrue();
      assertRefused(() -> scheduler.schedule(NOTHING));
      assertThat(done).isNotDone();

      gate.complete(null);
      done.join();
      assertThat(runs).hasValue(1);
    }

    private WeakReference<Runnable> scheduled(Consumer<Runnable> schedule) {
      Runnable task = runs::incrementAndGet;
      schedule.accept(task);
      return new WeakReference<>(task);
    }

    private static void assertRefused(Callable<Disposable> call) {
      assertThatThrownBy(call::call).isInstanceOf(RejectedExecutionException.class);
    }
  }
}
