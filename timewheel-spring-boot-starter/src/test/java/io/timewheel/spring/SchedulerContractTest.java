package io.timewheel.spring;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.binder.jvm.ExecutorServiceMetrics;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.DelegatingErrorHandlingRunnable;
import org.springframework.scheduling.support.PeriodicTrigger;
import org.springframework.scheduling.support.TaskUtils;
import org.springframework.util.ReflectionUtils;

/** One contract, run against Spring's scheduler and ours. */
@ExtendWith(OutputCaptureExtension.class)
class SchedulerContractTest {
  @Nested
  class Springs extends Contract {
    Springs() {
      super(new ThreadPoolTaskScheduler());
    }
  }

  @Nested
  class OnTheWheel extends Contract {
    OnTheWheel() {
      super(new TimeWheelScheduler());
    }
  }

  abstract static class Contract {
    static final Duration SHORT = Duration.ofMillis(2);
    static final Duration HOUR = Duration.ofHours(1);
    static final Runnable NOTHING = () -> {};

    final ThreadPoolTaskScheduler scheduler;
    final AtomicInteger runs = new AtomicInteger();
    final Runnable count = runs::incrementAndGet;
    final CountDownLatch release = new CountDownLatch(1);
    final CountDownLatch interrupted = new CountDownLatch(1);

    Contract(ThreadPoolTaskScheduler scheduler) {
      this.scheduler = scheduler;
    }

    @AfterEach
    void close() {
      release.countDown();
      scheduler.destroy();
    }

    ThreadPoolTaskScheduler ready() {
      scheduler.initialize();
      return scheduler;
    }

    GenericApplicationContext inContext() {
      var context = new GenericApplicationContext();
      context.registerBean("scheduler", ThreadPoolTaskScheduler.class, () -> scheduler);
      context.refresh();
      return context;
    }

    Future<?> occupyWorker() throws InterruptedException {
      var started = new CountDownLatch(1);
      Future<?> future =
          scheduler.submit(
              () -> {
                started.countDown();
                try {
                  release.await();
                } catch (InterruptedException e) {
                  interrupted.countDown();
                }
              });
      started.await();
      return future;
    }

    Runnable failing(Throwable failure) {
      return () -> {
        runs.incrementAndGet();
        ReflectionUtils.rethrowRuntimeException(failure);
      };
    }

    List<Function<Runnable, ScheduledFuture<?>>> seriesKinds() {
      return List.of(
          task -> scheduler.scheduleAtFixedRate(task, SHORT),
          task -> scheduler.scheduleAtFixedRate(task, Instant.now().plus(SHORT), SHORT),
          task -> scheduler.scheduleWithFixedDelay(task, SHORT),
          task -> scheduler.scheduleWithFixedDelay(task, Instant.now().plus(SHORT), SHORT),
          task -> scheduler.schedule(task, new PeriodicTrigger(SHORT)),
          task -> scheduler.schedule(task, context -> Instant.now().plus(SHORT)));
    }

    @Test
    void aTaskNeverSeesAClockBeforeItsTime() throws Exception {
      ready();
      for (int micros = 1; micros < 3000; micros += 170) {
        Instant due = Instant.now().plus(micros, ChronoUnit.MICROS);
        var seen = new CompletableFuture<Instant>();
        scheduler.schedule(() -> seen.complete(Instant.now()), due);
        assertThat(seen.get()).isAfterOrEqualTo(due);
      }
    }

    @Test
    void aFailingOneShotIsLoggedAndFailsItsFuture(CapturedOutput output) {
      var failure = new IllegalStateException("one-shot broke");
      Future<?> future = ready().schedule(failing(failure), Instant.now());
      assertThatExceptionOfType(ExecutionException.class)
          .isThrownBy(future::get)
          .withCause(failure);
      assertThat(output.getAll()).containsOnlyOnce("IllegalStateException: one-shot broke");
    }

    @Test
    void aCallablesCheckedExceptionIsNotWrapped() {
      var failure = new IOException("checked");
      assertThatThrownBy(
              ready()
                      .submit(
                          () -> {
                            throw failure;
                          })
                  ::get)
          .cause()
          .isSameAs(failure);
    }

    @Test
    void everyKindOfSeriesOutlivesAnError(CapturedOutput output) {
      ready();
      for (var kind : seriesKinds()) {
        var count = new AtomicInteger();
        Future<?> future =
            kind.apply(
                () -> {
                  count.incrementAndGet();
                  throw new InternalError("series broke");
                });
        await().until(() -> count.get() > 2);
        assertThat(future.cancel(false)).isTrue();
        assertThat(future).isCancelled();
      }
      assertThat(output).contains("series broke");
    }

    @Test
    void anErrorHandlerThatReturnsGivesNull() throws Exception {
      List<Throwable> handled = new CopyOnWriteArrayList<>();
      ready().setErrorHandler(handled::add);
      var checked = new IOException();
      assertThat(scheduler.submit(failing(checked)).get()).isNull();
      assertThat(
              scheduler
                      .submit(
                          () -> {
                            throw checked;
                          })
                      .get()
                  == null)
          .isTrue();
      assertThat(handled).containsExactly(checked, checked);
    }

    @Test
    void anErrorHandlerThatThrowsEndsEveryKindOfSeries() {
      var fatal = new IllegalStateException("fatal");
      scheduler.setErrorHandler(
          failure -> {
            throw fatal;
          });
      ready();
      for (var kind : seriesKinds()) {
        assertThatThrownBy(kind.apply(failing(new InternalError()))::get).cause().isSameAs(fatal);
      }
      assertThat(runs).hasValue(seriesKinds().size());
    }

    @Test
    void aTaskWithItsOwnErrorHandlerKeepsIt() {
      var fatal = new IllegalStateException("fatal");
      Runnable own =
          new DelegatingErrorHandlingRunnable(
              failing(fatal), TaskUtils.LOG_AND_PROPAGATE_ERROR_HANDLER);
      assertThatThrownBy(ready().scheduleAtFixedRate(own, SHORT)::get).cause().isSameAs(fatal);
    }

    @Test
    void aRateThatStartsInThePastIsAnchoredAtNow() {
      ScheduledFuture<?> future =
          ready().scheduleAtFixedRate(count, Instant.now().minus(Duration.ofMinutes(330)), HOUR);
      await().until(() -> future.getDelay(MINUTES) > 50);
      assertThat(runs).hasValue(1);
    }

    @Test
    void anOverrunningRateNeverOverlaps() {
      scheduler.setPoolSize(4);
      var inside = new Semaphore(1);
      var overlaps = new AtomicInteger();
      ready()
          .scheduleAtFixedRate(
              () -> {
                overlaps.addAndGet(inside.tryAcquire() ? 0 : 1);
                LockSupport.parkNanos(200_000);
                runs.incrementAndGet();
                inside.release();
              },
              Duration.ofNanos(1000));
      await().until(() -> runs.get() > 50);
      assertThat(overlaps).hasValue(0);
    }

    @Test
    void refusesBadArguments() {
      ready();
      assertThatIllegalArgumentException()
          .isThrownBy(() -> scheduler.scheduleAtFixedRate(NOTHING, Duration.ZERO));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> scheduler.scheduleWithFixedDelay(NOTHING, SHORT.negated()));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> scheduler.schedule(null, Instant.now()));
      assertThatIllegalArgumentException().isThrownBy(() -> scheduler.execute(null));
      assertThatIllegalArgumentException().isThrownBy(() -> scheduler.setPoolSize(0));
      seriesKinds()
          .forEach(kind -> assertThatIllegalArgumentException().isThrownBy(() -> kind.apply(null)));
    }

    @Test
    void hugeDelaysSaturate() throws Exception {
      Duration forever = ChronoUnit.FOREVER.getDuration();
      ScheduledFuture<?> never = ready().schedule(count, Instant.MAX);
      ScheduledFuture<?> once = scheduler.scheduleWithFixedDelay(count, forever);
      ScheduledFuture<?> rate = scheduler.scheduleAtFixedRate(count, forever);
      scheduler.schedule(NOTHING, Instant.MIN).get();
      scheduler.schedule(NOTHING, Instant.now().plus(SHORT)).get();
      assertThat(runs).hasValue(2);
      assertThat(List.of(never, once, rate))
          .allMatch(f -> f.getDelay(DAYS) > 36_500 && f.cancel(false));
    }

    @Test
    void refusesTasksBeforeInitialisationAndAfterShutdown() {
      assertThatIllegalStateException().isThrownBy(() -> scheduler.execute(NOTHING));
      assertThat(scheduler.getPoolSize()).isOne();
      ready().shutdown();
      assertThatThrownBy(() -> scheduler.execute(NOTHING))
          .isInstanceOf(TaskRejectedException.class);
      seriesKinds()
          .forEach(
              kind ->
                  assertThatThrownBy(() -> kind.apply(NOTHING))
                      .isInstanceOf(TaskRejectedException.class));
    }

    @Test
    void theRejectionHandlerDecidesAfterShutdown() {
      scheduler.setRejectedExecutionHandler(new ThreadPoolExecutor.CallerRunsPolicy());
      ready().shutdown();
      assertThat(scheduler.submit(count)).isNotDone();
      assertThat(runs).hasValue(0);
    }

    @Test
    void aTriggerWithNoTimeGivesNoFuture() {
      assertThat((Object) ready().schedule(count, context -> null)).isNull();
    }

    @Test
    void aTriggersLastFiringCompletesItsFuture() throws Exception {
      Instant due = Instant.now().plus(SHORT);
      List<Instant> times = new CopyOnWriteArrayList<>();
      Future<?> future =
          ready()
              .schedule(
                  count,
                  context -> {
                    if (context.lastCompletion() == null) {
                      return due;
                    }
                    times.addAll(
                        List.of(
                            context.lastScheduledExecution(),
                            context.lastActualExecution(),
                            context.lastCompletion()));
                    return null;
                  });
      assertThat(future.get()).isNull();
      assertThat(future).isDone().isNotCancelled();
      assertThat(times).hasSize(3).startsWith(due).isSorted();
      assertThat(runs).hasValue(1);
    }

    @Test
    void aThrowingTriggerFailsItsFuture() {
      var broken = new IllegalStateException("trigger");
      Future<?> future =
          ready()
              .schedule(
                  count,
                  context -> {
                    if (context.lastCompletion() != null) {
                      throw broken;
                    }
                    return Instant.now();
                  });
      assertThatThrownBy(future::get).cause().isSameAs(broken);
    }

    @Test
    void everyKindOfSeriesCanCancelItself() throws Exception {
      ready();
      for (var kind : seriesKinds()) {
        var self = new CompletableFuture<Future<?>>();
        self.complete(
            kind.apply(
                () -> {
                  runs.incrementAndGet();
                  self.join().cancel(true);
                }));
        await().until(self.get()::isCancelled);
      }
      scheduler.schedule(NOTHING, Instant.now().plusMillis(20)).get();
      assertThat(runs).hasValue(seriesKinds().size());
    }

    @Test
    void getDelayGoesNegativeAndAPeriodicGetBlocks() throws Exception {
      Future<?> series = ready().scheduleAtFixedRate(NOTHING, SHORT);
      assertThatThrownBy(() -> series.get(20, MILLISECONDS)).isInstanceOf(TimeoutException.class);
      occupyWorker();
      ScheduledFuture<?> stuck = scheduler.schedule(NOTHING, Instant.now().plus(SHORT));
      await().until(() -> stuck.getDelay(MILLISECONDS) < 0);
    }

    @Test
    void theDecoratorIsAppliedOnceOnTheCallersThread() {
      List<Thread> decorations = new CopyOnWriteArrayList<>();
      var wrappedRuns = new AtomicInteger();
      scheduler.setTaskDecorator(
          task -> {
            decorations.add(Thread.currentThread());
            return () -> {
              wrappedRuns.incrementAndGet();
              task.run();
            };
          });
      ready().scheduleAtFixedRate(count, SHORT);
      await().until(() -> runs.get() > 2 && wrappedRuns.get() > 2);
      assertThat(decorations).containsExactly(Thread.currentThread());
    }

    @Test
    void aTriggerIsDecoratedForEachFiring() {
      var decorations = new AtomicInteger();
      scheduler.setTaskDecorator(
          task -> {
            decorations.incrementAndGet();
            return task;
          });
      Future<?> future = ready().schedule(count, context -> runs.get() < 3 ? Instant.now() : null);
      await().until(future::isDone);
      assertThat(decorations).hasValue(3);
    }

    @Test
    void thePoolGrowsAndShrinksLive() throws Exception {
      scheduler.setThreadNamePrefix("jobs-");
      assertThat(ready().getPoolSize()).isZero();
      occupyWorker();
      Future<String> second = scheduler.submit(() -> Thread.currentThread().getName());
      assertThat(scheduler.getActiveCount()).isOne();
      scheduler.setPoolSize(2);
      assertThat(second.get()).isEqualTo("jobs-2");
      scheduler.setPoolSize(1);
      release.countDown();
      await().until(() -> scheduler.getPoolSize() == 1 && scheduler.getActiveCount() == 0);
    }

    @Test
    void theJdkPoolIsLive() throws Exception {
      scheduler.setThreadNamePrefix("jobs-");
      ScheduledThreadPoolExecutor pool = ready().getScheduledThreadPoolExecutor();
      var registry = new SimpleMeterRegistry();
      new ExecutorServiceMetrics(pool, "jobs", List.of()).bindTo(registry);
      assertThat(pool.submit(() -> Thread.currentThread().getName()).get()).isEqualTo("jobs-1");
      assertThat(pool.invokeAny(List.<Callable<Integer>>of(() -> 7))).isEqualTo(7);
      occupyWorker();
      Object sooner = pool.schedule(count, 1, MINUTES);
      Object later = scheduler.schedule(count, Instant.now().plus(HOUR));

      assertThat(List.<Object>copyOf(pool.getQueue())).containsExactlyInAnyOrder(sooner, later);
      assertThat(pool.getQueue().peek()).isSameAs(sooner);
      assertThat(registry.get("executor.queued").gauge().value()).isEqualTo(2);
      assertThat(registry.get("executor.active").gauge().value()).isOne();
      assertThat(registry.get("executor.completed").functionCounter().count()).isEqualTo(2);
      assertThat(pool.getTaskCount()).isEqualTo(5);
      assertThat(List.of(pool.getPoolSize(), pool.getCorePoolSize(), pool.getLargestPoolSize()))
          .containsOnly(1);

      assertThat(pool.remove((Runnable) sooner)).isTrue();
      assertThat(pool.getQueue()).hasSize(1);
      pool.setCorePoolSize(2);
      assertThat(scheduler.submit(() -> "beside").get()).isEqualTo("beside");
      assertThat(pool.shutdownNow()).hasSize(1);
      assertThat(pool.awaitTermination(10, SECONDS)).isTrue();
      assertThat(scheduler.getScheduledExecutor().isTerminated()).isTrue();
    }

    @Test
    @Alone
    void catchesUpWhileTheProcessorsStaySaturated() {
      ready();
      Runnable spin =
          () -> {
            while (release.getCount() > 0) {
              Thread.onSpinWait();
            }
          };
      Instant first = Instant.now().plusMillis(300);
      for (int i = 0; i < 4000; i++) {
        scheduler.schedule(count, first.plusNanos(i * 500_000L));
      }
      IntStream.range(0, 16 * Runtime.getRuntime().availableProcessors())
          .forEach(i -> new Thread(spin).start());
      await().atMost(Duration.ofSeconds(20)).until(() -> runs.get() == 4000);
    }

    @Test
    void aTriggersTaskWithItsOwnErrorHandlerStillGetsTheSchedulers() {
      ready()
          .schedule(
              new DelegatingErrorHandlingRunnable(
                  failing(new IllegalStateException()), TaskUtils.LOG_AND_PROPAGATE_ERROR_HANDLER),
              new PeriodicTrigger(SHORT));
      await().until(() -> runs.get() > 2);
    }

    @Test
    void stopIsAPause() throws Exception {
      ready().stop();
      assertThat(scheduler.isRunning()).isFalse();
      Future<?> overdue = scheduler.schedule(count, Instant.now());
      assertThatThrownBy(() -> overdue.get(30, MILLISECONDS)).isInstanceOf(TimeoutException.class);
      scheduler.start();
      overdue.get();
      assertThat(runs).hasValue(1);
    }

    @Test
    void closeLetsTheRunningJobEndAndCancelsTheRest() throws Exception {
      scheduler.setThreadNamePrefix("closing-");
      var context = inContext();
      Future<?> pending = scheduler.schedule(count, Instant.now().plus(HOUR));
      Future<?> series = scheduler.scheduleAtFixedRate(count, Instant.now().plus(HOUR), HOUR);
      Future<?> cron = scheduler.schedule(count, new CronTrigger("0 0 0 29 2 *"));
      Future<?> running = occupyWorker();
      var closed = CompletableFuture.runAsync(context::close);
      await().until(series::isCancelled);
      assertThatThrownBy(() -> scheduler.execute(count)).isInstanceOf(TaskRejectedException.class);
      assertThat(closed).isNotDone();
      release.countDown();
      closed.get();
      assertThat(running).isDone().isNotCancelled();
      assertThat(interrupted.getCount()).isOne();
      assertThat(List.of(pending, cron)).allMatch(Future::isCancelled);
      await()
          .until(
              () ->
                  Thread.getAllStackTraces().keySet().stream()
                      .noneMatch(t -> t.getName().startsWith("closing-")));
    }

    @Test
    void shutdownInterruptsAJobThatOutstaysIt() throws Exception {
      ready();
      occupyWorker();
      scheduler.shutdown();
      assertThat(interrupted.await(10, SECONDS)).isTrue();
    }

    @Test
    void awaitTerminationRunsDelayedTasks() {
      scheduler.setWaitForTasksToCompleteOnShutdown(true);
      scheduler.setAwaitTerminationSeconds(30);
      var context = inContext();
      scheduler.schedule(count, Instant.now().plusMillis(50));
      context.close();
      assertThat(runs).hasValue(1);
      assertThat(scheduler.getScheduledExecutor().isTerminated()).isTrue();
    }

    @Test
    void theShutdownPoliciesApply() {
      scheduler.setContinueExistingPeriodicTasksAfterShutdownPolicy(true);
      ready().setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
      Future<?> delayed = scheduler.schedule(NOTHING, Instant.now().plus(HOUR));
      scheduler.scheduleAtFixedRate(count, SHORT);
      scheduler.initiateShutdown();
      assertThat(delayed).isCancelled();
      int before = runs.get();
      await().until(() -> runs.get() > before + 2);
    }

    @Test
    void itCanBeInitialisedAgainAfterShutdown() throws Exception {
      ready().execute(NOTHING);
      scheduler.destroy();
      scheduler.destroy();
      assertThat(ready().submit(() -> "again").get()).isEqualTo("again");
    }
  }
}
