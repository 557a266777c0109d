package io.timewheel.spring;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.timewheel.ManualTime;
import io.timewheel.spring.JobStatus.Outcome;
import io.timewheel.spring.JobStatus.State;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.PeriodicTrigger;
import org.springframework.util.ReflectionUtils;

/** Jobs made at run time, on manual time. */
class JobTest {
  private static final Instant START = Instant.parse("2027-01-01T10:00:00Z");

  private final ManualTime time = new ManualTime(START, ZoneOffset.UTC);
  private final TimeWheelScheduler scheduler = new TimeWheelScheduler();

  /** The second at which each run began. */
  private final List<Long> runs = new ArrayList<>();

  private final Runnable note = this::noteRun;

  static PeriodicTrigger every(long seconds) {
    PeriodicTrigger trigger = after(seconds);
    trigger.setFixedRate(true);
    return trigger;
  }

  static PeriodicTrigger after(long seconds) {
    PeriodicTrigger trigger = new PeriodicTrigger(Duration.ofSeconds(seconds));
    trigger.setInitialDelay(Duration.ofSeconds(seconds));
    return trigger;
  }

  static Stream<Trigger> everyTenSeconds() {
    return Stream.of(
        every(10),
        new CronTrigger("*/10 * * * * *"),
        CronTrigger.forFixedExecution("*/10 * * * * *"));
  }

  @BeforeEach
  void start() {
    scheduler.setManualTime(time);
    scheduler.initialize();
  }

  @AfterEach
  void close() {
    scheduler.destroy();
  }

  private void noteRun() {
    runs.add(NANOSECONDS.toSeconds(time.nanoTime()));
  }

  private void advance(long seconds) {
    time.advance(Duration.ofSeconds(seconds));
  }

  @ParameterizedTest
  @MethodSource("everyTenSeconds")
  void resumingMakesUpNoRunAndKeepsTheTimes(Trigger trigger) {
    Job job = scheduler.job("report", note, trigger);
    advance(12);
    job.pause();
    assertThat(scheduler.getScheduledExecutor().getQueuedCount()).isZero();
    advance(63);
    assertThat(job.status())
        .extracting(JobStatus::state, JobStatus::nextRun)
        .containsExactly(State.PAUSED, null);
    job.resume();
    job.resume();
    assertThat(job.status().nextRun()).isEqualTo(START.plusSeconds(80));
    advance(15);
    assertThat(runs).containsExactly(10L, 80L, 90L);
  }

  @Test
  void aDelayKeepsATimeThatIsAheadAndOtherwiseCountsFromResuming() {
    Job job = scheduler.job("poll", note, after(10));
    advance(12);
    job.pause();
    advance(3);
    job.resume();
    advance(6);
    job.pause();
    advance(22);
    job.resume();
    advance(10);
    assertThat(runs).containsExactly(10L, 20L, 53L);
  }

  @Test
  void aPauseAlsoDropsTheRunsThatWereWaiting() {
    Job job = scheduler.job("report", note, every(10));
    time.stall(Duration.ofSeconds(35));
    assertThat(job.status().state()).isEqualTo(State.WAITING);
    job.pause();
    job.resume();
    advance(5);
    assertThat(runs).containsExactly(40L);
  }

  @ParameterizedTest
  @MethodSource("everyTenSeconds")
  void runningNowLeavesTheScheduleAndThePauseAlone(Trigger trigger) {
    Job job = scheduler.job("report", note, trigger);
    advance(3);
    job.runNow();
    job.runNow();
    assertThat(job.status().state()).isEqualTo(State.WAITING);
    advance(9);
    job.pause();
    job.runNow();
    advance(30);
    assertThat(runs).containsExactly(3L, 10L, 12L);
    assertThat(job.status().state()).isEqualTo(State.PAUSED);
  }

  @Test
  void theStatusTellsOfTheRunInProgressAndThenOfTheLast() {
    List<JobStatus> during = new ArrayList<>();
    Job job =
        scheduler.job(
            "report",
            () -> {
              time.stall(Duration.ofSeconds(2));
              during.add(scheduler.findJob("report").orElseThrow().status());
            },
            every(10));
    time.stall(Duration.ofSeconds(11));
    advance(0);
    Instant began = START.plusSeconds(11);
    Instant next = START.plusSeconds(20);
    assertThat(during)
        .containsExactly(
            new JobStatus("every 10s", null, State.RUNNING, false, next, began, false, 0, 0, null));
    var run =
        new JobStatus.Run(
            began, Duration.ofSeconds(2), Duration.ofSeconds(1), Outcome.SUCCEEDED, null);
    assertThat(job.status())
        .isEqualTo(
            new JobStatus("every 10s", null, State.SCHEDULED, false, next, null, false, 1, 0, run));
  }

  @Test
  void aRunIsStuckWhenItTakesFarLongerThanAnyBefore() {
    Iterator<Integer> seconds = List.of(9, 15, 40, 70).iterator();
    List<Boolean> stuck = new ArrayList<>();
    scheduler.job(
        "report",
        () -> {
          time.stall(Duration.ofSeconds(seconds.next()));
          stuck.add(scheduler.findJob("report").orElseThrow().status().stuck());
        },
        every(100));
    advance(400);
    assertThat(stuck).containsExactly(false, false, true, false);
  }

  @Test
  void aFailureIsCountedAndHandledAndTheJobGoesOn() {
    List<Throwable> handled = new ArrayList<>();
    scheduler.setErrorHandler(handled::add);
    Job job = scheduler.job("report", () -> Integer.parseInt("secret"), every(10));
    job.runNow();
    assertThatThrownBy(() -> advance(20)).isInstanceOf(NumberFormatException.class);
    assertThat(handled).hasSize(3);
    JobStatus status = job.status();
    assertThat(status)
        .extracting(JobStatus::state, JobStatus::runs, JobStatus::failures)
        .containsExactly(State.SCHEDULED, 3L, 3L);
    assertThat(status.lastRun().error()).isEqualTo("java.lang.NumberFormatException");
    assertThat(status.toString()).doesNotContain("secret");
  }

  @Test
  void anErrorHandlerThatThrowsEndsTheScheduleUntilItIsResumed() {
    scheduler.setErrorHandler(ReflectionUtils::rethrowRuntimeException);
    Job job = scheduler.job("report", () -> Integer.parseInt("x"), every(10));
    assertThatThrownBy(() -> advance(35)).isInstanceOf(NumberFormatException.class);
    assertThat(job.status())
        .extracting(JobStatus::state, JobStatus::runs, JobStatus::scheduleError)
        .containsExactly(State.ENDED, 1L, "java.lang.NumberFormatException");
    job.resume();
    assertThat(job.status())
        .extracting(JobStatus::nextRun, JobStatus::scheduleError)
        .containsExactly(START.plusSeconds(40), null);
  }

  @Test
  void aTriggerThatThrowsShowsUntilItIsResumed() {
    Iterator<String> delays = List.of("10", "unreadable", "10", "100").iterator();
    Job job =
        scheduler.job(
            "report",
            note,
            context -> time.clock().instant().plusSeconds(Long.parseLong(delays.next())));
    assertThatThrownBy(() -> advance(30)).isInstanceOf(NumberFormatException.class);
    assertThat(job.status().scheduleError()).isEqualTo("java.lang.NumberFormatException");
    job.resume();
    advance(10);
    assertThat(runs).containsExactly(10L, 40L);
  }

  @Test
  void pausingAndResumingInARunLeavesADelayWhole() {
    Runnable task =
        () -> {
          note.run();
          Job self = scheduler.findJob("poll").orElseThrow();
          self.pause();
          if (runs.size() == 1) {
            self.resume();
          }
          time.stall(Duration.ofSeconds(9));
        };
    scheduler.job("poll", task, after(10));
    advance(100);
    assertThat(runs).containsExactly(10L, 29L);
    assertThat(scheduler.getScheduledExecutor().getQueuedCount()).isZero();
  }

  @ParameterizedTest
  @MethodSource("everyTenSeconds")
  void applyingAScheduleAgainLosesNoRunThatIsDue(Trigger trigger) {
    scheduler.job("report", () -> {}, trigger);
    time.stall(Duration.ofSeconds(11));
    scheduler.job("report", note, trigger);
    advance(9);
    assertThat(runs).containsExactly(11L, 20L);
  }

  @Test
  void theSameCronInAnotherZoneIsAnotherSchedule() {
    Job job = scheduler.job("report", note, new CronTrigger("0 0 9 * * *", ZoneOffset.UTC));

    scheduler.job("report", note, new CronTrigger("0 0 9 * * *", ZoneOffset.ofHours(-5)));
    assertThat(job.status().nextRun()).isEqualTo("2027-01-01T14:00:00Z");
  }

  @Test
  void aRunThatIsDueSurvivesAnotherScheduleButNotAPause() {
    Job job = scheduler.job("report", note, every(10));
    time.stall(Duration.ofSeconds(11));
    job.reschedule(every(100));
    advance(0);
    time.stall(Duration.ofSeconds(101));
    job.reschedule(every(1000));
    job.pause();
    advance(0);
    assertThat(runs).containsExactly(11L);
  }

  @Test
  void reschedulingJustAfterARunDoesNotRepeatIt() {
    scheduler.job(
        "report",
        note,
        context -> {
          if (context.lastCompletion() != null) {
            time.stall(Duration.ofSeconds(1));
            scheduler.findJob("report").orElseThrow().reschedule(every(100));
          }
          return START.plusSeconds(10);
        });
    advance(120);
    assertThat(runs).containsExactly(10L, 111L);
  }

  @Test
  void replacingKeepsTheJobItsCountsAndItsPause() {
    Job job = scheduler.job("report", () -> {}, every(10));
    advance(10);
    job.pause();
    assertThat(scheduler.job("report", note, new CronTrigger("0 * * * * *"))).isSameAs(job);
    advance(60);
    job.resume();
    advance(60);
    assertThat(runs).containsExactly(120L);
    assertThat(job.status())
        .extracting(JobStatus::schedule, JobStatus::runs)
        .containsExactly("cron 0 * * * * *", 2L);
    assertThat(scheduler.getScheduledExecutor().getQueuedCount()).isOne();
  }

  @Test
  void aJobCanSteerItself() {
    scheduler.job(
        "backoff",
        () -> {
          note.run();
          Job self = scheduler.findJob("backoff").orElseThrow();
          switch (runs.size()) {
            case 1 -> self.reschedule(every(30));
            case 2 -> self.runNow();
            case 4 -> self.cancel();
            default -> {}
          }
        },
        every(10));
    advance(500);
    assertThat(runs).containsExactly(10L, 40L, 40L, 70L);
    assertThat(scheduler.getJobs()).isEmpty();
  }

  @Test
  void aTriggerThatEndsLeavesAJobThatCanStillBeRun() {
    Job job =
        scheduler.job(
            "once",
            note,
            context -> context.lastCompletion() == null ? START.plusSeconds(5) : null);
    advance(10);
    assertThat(job.status().state()).isEqualTo(State.ENDED);
    assertThat(job.status().schedule()).isEqualTo("trigger io.timewheel.spring.JobTest (lambda)");
    job.runNow();
    advance(0);
    assertThat(runs).containsExactly(5L, 10L);
    assertThat(scheduler.job("never", note, context -> null).status().state())
        .isEqualTo(State.ENDED);
    assertThat(scheduler.job("far", note, context -> Instant.MAX).status().nextRun())
        .isEqualTo(Instant.MAX);
  }

  @Test
  void cancellingFreesTheNameAndDropsAWaitingRun() {
    Job job = scheduler.job("report", note, every(10));
    job.runNow();
    job.cancel();
    assertThat(job.status().state()).isEqualTo(State.CANCELLED);
    assertThatIllegalStateException().isThrownBy(job::resume).withMessageContaining("'report'");
    Job successor = scheduler.job("report", note, every(15));
    job.cancel();
    advance(20);
    assertThat(runs).containsExactly(15L);
    assertThat(scheduler.getJobs()).containsExactly(successor);
  }

  @Test
  void aCallThatIsRefusedChangesNothing() {
    scheduler.setMaxPending(1);
    Job paused = scheduler.job("paused", note, every(7));
    paused.pause();
    Job job = scheduler.job("report", note, every(10));
    List<Runnable> calls =
        List.of(
            paused::resume,
            job::runNow,
            () -> job.reschedule(every(1)),
            () -> scheduler.job("report", () -> {}, every(1)),
            () -> scheduler.job("another", note, every(1)));
    calls.forEach(call -> assertThatThrownBy(call::run).isInstanceOf(TaskRejectedException.class));
    assertThatThrownBy(() -> job.reschedule(context -> START.plusSeconds(Long.parseLong("never"))))
        .hasMessageContaining("never");
    advance(20);
    assertThat(runs).containsExactly(10L, 20L);
    assertThat(scheduler.getJobs()).containsExactly(paused, job);
    assertThat(paused.status().state()).isEqualTo(State.PAUSED);
  }

  @Test
  void badArgumentsAreNamed() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> scheduler.job(" ", note, every(1)))
        .withMessageContaining("blank");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> scheduler.job("a\nb", note, every(1)))
        .withMessageContaining("'a?b'");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> scheduler.job("a".repeat(201), note, every(1)))
        .withMessageContaining("200");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> scheduler.job("a", null, every(1)))
        .withMessageContaining("Task");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> scheduler.job("a", note, null))
        .withMessageContaining("Trigger");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> scheduler.job("a", note, every(0)))
        .withMessageContaining("PT0S");
    assertThat(scheduler.getJobs()).isEmpty();
  }

  @Test
  void aCronFollowsTheWallClockAndARateDoesNot() {
    Job cron = scheduler.job("cron", () -> {}, new CronTrigger("0 0 11 * * *"));
    Job rate = scheduler.job("rate", note, every(600));
    time.stepWallClock(Duration.ofMinutes(59));
    assertThat(rate.status().nextRun()).isEqualTo(START.plus(Duration.ofMinutes(69)));
    advance(60);
    assertThat(cron.status().runs()).isOne();
    assertThat(runs).isEmpty();
  }

  @Test
  void aSchedulerThatWaitsForTasksMakesOnlyTheRunsThatAreDue() {
    scheduler.setWaitForTasksToCompleteOnShutdown(true);
    Job job = scheduler.job("nightly", note, new CronTrigger("0 0 3 * * *"));
    scheduler.job("due", note, new CronTrigger("*/10 * * * * *"));
    time.stall(Duration.ofSeconds(11));
    job.runNow();
    scheduler.shutdown();
    advance(0);
    assertThat(runs).containsExactly(11L, 11L);
    assertThat(job.status().state()).isEqualTo(State.CANCELLED);
    assertThat(scheduler.getScheduledExecutor().isTerminated()).isTrue();
    assertThatThrownBy(() -> scheduler.job("late", note, every(1)))
        .isInstanceOf(TaskRejectedException.class);
  }

  @Test
  void everyRunIsDecorated() {
    List<String> steps = new ArrayList<>();
    scheduler.setTaskDecorator(
        task ->
            () -> {
              steps.add("decorator");
              task.run();
            });
    Job job = scheduler.job("report", () -> steps.add("task"), every(10));
    job.runNow();
    advance(10);
    job.pause();
    advance(100);
    assertThat(steps).containsExactly("decorator", "task", "decorator", "task");
  }
}
