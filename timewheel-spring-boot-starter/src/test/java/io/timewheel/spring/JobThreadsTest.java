package io.timewheel.spring;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.timewheel.ManualTime;
import io.timewheel.spring.JobStatus.Outcome;
import io.timewheel.spring.JobStatus.State;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.PeriodicTrigger;
import org.springframework.scheduling.support.ScheduledMethodRunnable;

/** What only real threads can show of jobs. Those of a run each are virtual from Java 21. */
@ExtendWith(OutputCaptureExtension.class)
@Alone
class JobThreadsTest {
  private static final Trigger NEVER_DUE = context -> Instant.MAX;

  private final TimeWheelScheduler scheduler = new TimeWheelScheduler();

  private void start(int workers, boolean threadPerTask) {
    scheduler.setPoolSize(workers);
    scheduler.setThreadPerTask(threadPerTask);
    scheduler.setVirtualThreads(threadPerTask && Runtime.version().feature() >= 21);
    scheduler.initialize();
  }

  @AfterEach
  void close() {
    scheduler.destroy();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void steeringFromManyThreadsNeverOverlapsRunsOrLeavesATimerBehind(boolean threadPerTask) {
    start(4, threadPerTask);
    AtomicInteger inside = new AtomicInteger();
    AtomicInteger overlaps = new AtomicInteger();
    AtomicLong runs = new AtomicLong();
    Runnable task =
        () -> {
          overlaps.addAndGet(inside.getAndIncrement());
          LockSupport.parkNanos(50_000);
          runs.incrementAndGet();
          inside.decrementAndGet();
        };
    Trigger often = new PeriodicTrigger(Duration.ofNanos(1000));
    Job job = scheduler.job("busy", task, often);
    List<Runnable> actions =
        List.of(
            job::pause,
            job::resume,
            job::runNow,
            () -> job.reschedule(context -> Instant.now()),
            () -> scheduler.job("busy", task, often));
    Runnable steer =
        () -> {
          while (runs.get() < 1000) {
            actions.get(ThreadLocalRandom.current().nextInt(actions.size())).run();
            LockSupport.parkNanos(10_000);
          }
        };
    Stream.generate(() -> CompletableFuture.runAsync(steer, each -> new Thread(each).start()))
        .limit(3)
        .toList()
        .forEach(CompletableFuture::join);

    job.pause();
    await().until(() -> job.status().state() == State.PAUSED && scheduler.getActiveCount() == 0);
    assertThat(overlaps).hasValue(0);
    assertThat(job.status().runs()).isEqualTo(runs.get());
    assertThat(scheduler.getScheduledExecutor().getQueuedCount()).isZero();
  }

  @Test
  void aRunThatComesDueDuringAnotherFollowsItEvenAtTheLimitAndHoldsNoWorker() throws Exception {
    scheduler.setMaxPending(5);
    start(2, false);
    Semaphore mayEnd = new Semaphore(0);
    Job job = scheduler.job("slow", mayEnd::acquireUninterruptibly, NEVER_DUE);
    job.runNow();
    await().until(mayEnd::hasQueuedThreads);
    job.reschedule(context -> context.lastCompletion() == null ? Instant.now() : null);
    await().until(() -> scheduler.getScheduledExecutor().getCompletedTaskCount() >= 2);
    assertThat(scheduler.submit(() -> "free").get()).isEqualTo("free");
    assertThat(job.status().runs()).isZero();
    fillToTheLimit();

    mayEnd.release(2);
    await().until(() -> job.status().state() == State.ENDED);
    assertThat(job.status().runs()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRunOnRequestDoesNotMakeADelayRunBackToBack(boolean ownTrigger) {
    start(2, false);
    Duration delay = Duration.ofMillis(20);
    List<Duration> gaps = new CopyOnWriteArrayList<>();
    AtomicLong endNanos = new AtomicLong(System.nanoTime());
    Runnable slow =
        () -> {
          gaps.add(Duration.ofNanos(System.nanoTime() - endNanos.get()));
          LockSupport.parkNanos(2 * delay.toNanos());
          endNanos.set(System.nanoTime());
        };
    Trigger trigger = ownTrigger ? new PeriodicTrigger(delay) {} : new PeriodicTrigger(delay);
    Job job = scheduler.job("slow", slow, trigger);
    job.runNow();
    await().until(() -> gaps.size() >= 10);
    // The first run has no gap. The one on request, and that after it, may come at any time.
    assertThat(List.copyOf(gaps))
        .filteredOn(gap -> gap.compareTo(delay) < 0)
        .hasSizeLessThanOrEqualTo(3);
  }

  @Test
  void aJobThatIsCancelledAndMadeAgainWaitsForItsOldRun() {
    start(2, false);
    Semaphore mayEnd = new Semaphore(0);
    Job old = scheduler.job("slow", mayEnd::acquireUninterruptibly, NEVER_DUE);
    old.runNow();
    await().until(mayEnd::hasQueuedThreads);
    old.cancel();
    Job successor = scheduler.job("slow", () -> {}, NEVER_DUE);
    successor.runNow();
    await().until(() -> scheduler.getScheduledExecutor().getCompletedTaskCount() >= 2);
    assertThat(successor.status().runs()).isZero();
    mayEnd.release();
    await().until(() -> successor.status().runs() == 1);
  }

  @Test
  void aRunOnRequestHasTheContextOfItsOwnCaller() {
    ThreadLocal<String> user = new ThreadLocal<>();
    scheduler.setTaskDecorator(
        task -> {
          String caller = user.get();
          return () -> {
            user.set(caller);
            task.run();
          };
        });
    start(2, false);
    Semaphore mayEnd = new Semaphore(0);
    List<String> users = new CopyOnWriteArrayList<>();
    Job job =
        scheduler.job(
            "slow",
            () -> {
              users.add(user.get());
              mayEnd.acquireUninterruptibly();
            },
            NEVER_DUE);
    user.set("alice");
    job.runNow();
    await().until(mayEnd::hasQueuedThreads);
    user.set("bob");
    job.runNow();
    await().until(() -> scheduler.getScheduledExecutor().getCompletedTaskCount() >= 2);
    mayEnd.release(2);
    await().untilAsserted(() -> assertThat(users).containsExactly("alice", "bob"));
  }

  @Test
  void aSlowTriggerHoldsUpNeitherRunsNorOtherCalls() {
    start(1, false);
    Job job = scheduler.job("report", () -> {}, NEVER_DUE);
    Semaphore mayAnswer = new Semaphore(0);
    Trigger slow =
        context -> {
          mayAnswer.acquireUninterruptibly();
          return Instant.MAX;
        };
    var rescheduling =
        CompletableFuture.runAsync(() -> job.reschedule(slow), task -> new Thread(task).start());
    await().until(mayAnswer::hasQueuedThreads);
    job.pause();
    job.runNow();
    await().until(() -> job.status().runs() == 1);
    mayAnswer.release();
    rescheduling.join();
    assertThat(job.status().state()).isEqualTo(State.PAUSED);
  }

  static class Hanging {
    @JobOptions(name = "hanging", timeout = "50ms")
    public void run() {
      while (!Thread.currentThread().isInterrupted()) {
        LockSupport.park();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTimeoutFreesTheOnlyWorkerEvenAtTheLimit(boolean threadPerTask, CapturedOutput log)
      throws Exception {
    List<Throwable> handled = new CopyOnWriteArrayList<>();
    scheduler.setErrorHandler(handled::add);
    scheduler.setMaxPending(2);
    start(1, threadPerTask);
    scheduler.schedule(() -> {}, Instant.MAX);
    scheduler.scheduleWithFixedDelay(taskOf(new Hanging()), Duration.ofDays(1));
    Job job = scheduler.findJob("hanging").orElseThrow();

    await().until(() -> job.status().failures() == 1);
    assertThat(job.status().lastRun().outcome()).isEqualTo(Outcome.TIMED_OUT);
    assertThat(handled).singleElement().isInstanceOf(TimeoutException.class);
    await()
        .untilAsserted(
            () -> assertThat(log).contains("Interrupted the job 'hanging'", "Hanging.run"));
    job.pause();
    assertThat(scheduler.submit(() -> Thread.currentThread().isInterrupted()).get()).isFalse();
  }

  static class FailsInTime {
    @JobOptions(name = "failing", timeout = "1s")
    public void run() {
      throw new IllegalStateException();
    }
  }

  @Test
  void aTimeoutDoesNotCoverTheErrorHandler() throws Exception {
    ManualTime time = new ManualTime();
    scheduler.setManualTime(time);
    scheduler.setErrorHandler(failure -> time.stall(Duration.ofSeconds(5)));
    scheduler.initialize();
    scheduler.scheduleWithFixedDelay(taskOf(new FailsInTime()), Duration.ofDays(1));
    assertThatIllegalStateException().isThrownBy(() -> time.advance(Duration.ZERO));
    assertThat(scheduler.getJobs().get(0).status().lastRun().outcome()).isEqualTo(Outcome.FAILED);
  }

  static class Sleeper {
    public void run() throws InterruptedException {
      new CountDownLatch(1).await();
    }
  }

  @Test
  void springsCancelInterruptsARunOnRequest(CapturedOutput log) throws Exception {
    start(1, false);
    ScheduledFuture<?> future = scheduler.schedule(taskOf(new Sleeper()), NEVER_DUE);
    Job job = scheduler.getJobs().get(0);
    job.runNow();
    await().until(() -> job.status().state() == State.RUNNING);
    future.cancel(true);
    await().until(() -> job.status().failures() == 1);
    assertThat(log).contains("Sleeper.run' failed with java.lang.InterruptedException");
  }

  @Test
  void springsFutureOfAMethodThatHasRunOnceStaysDone() throws Exception {
    start(1, false);
    ScheduledFuture<?> future = scheduler.schedule(taskOf(new Quick()), Instant.now());
    assertThat(future.get()).isNull();
    assertThat(List.of(future.cancel(false), future.isCancelled(), future.isDone()))
        .containsExactly(false, false, true);
    assertThat(future.get()).isNull();
    assertThat(scheduler.getJobs()).isEmpty();
  }

  static class Quick {
    public void run() {}
  }

  @Test
  void springsFutureOutlastsAPauseAndANewScheduleAndCancelsTheJob() throws Exception {
    start(1, false);
    ScheduledFuture<?> future = scheduler.schedule(taskOf(new Quick()), NEVER_DUE);
    Job job = scheduler.getJobs().get(0);
    job.pause();
    assertThatThrownBy(() -> future.get(1, MILLISECONDS)).isInstanceOf(TimeoutException.class);
    job.reschedule(JobTest.every(3600));
    job.resume();
    assertThat(future.getDelay(MINUTES)).isBetween(55L, 60L);
    assertThatThrownBy(() -> future.get(1, MILLISECONDS)).isInstanceOf(TimeoutException.class);
    assertThat(future.isDone()).isFalse();

    assertThat(future.cancel(false)).isTrue();
    assertThatThrownBy(future::get).isInstanceOf(CancellationException.class);
    assertThat(scheduler.getJobs()).isEmpty();
  }

  private void fillToTheLimit() {
    await().until(() -> catchThrowable(() -> scheduler.schedule(() -> {}, Instant.MAX)) != null);
  }

  /** The task that Spring makes of a method called "run". */
  private static Runnable taskOf(Object bean) throws NoSuchMethodException {
    return new org.springframework.scheduling.config.Task(new ScheduledMethodRunnable(bean, "run"))
        .getRunnable();
  }
}
