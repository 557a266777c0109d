package io.timewheel.spring;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.WheelScheduledExecutor;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.util.Assert;

/**
 * A job: its schedules, and whether they are on the wheel. It has one schedule, unless it is a
 * method with several {@code @Scheduled} annotations. Its {@link JobRunner} makes the runs.
 *
 * <p>Every change is made under this object's lock. Triggers and decorators are called under it
 * too, so {@link #status} does without it.
 */
final class WheelJob implements Job {
  private final JobSettings settings;
  private final Jobs jobs;
  private final JobHost host;
  private final JobRunner runner;

  /** Null if the job was made at run time. */
  final @Nullable ScheduledMethod method;

  /** Empty only until the first has been accepted. */
  private volatile List<JobSchedule> schedules = List.of();

  private volatile boolean paused;
  private volatile boolean cancelled;

  WheelJob(JobSettings settings, @Nullable ScheduledMethod method, Jobs jobs) {
    this.settings = settings;
    this.method = method;
    this.jobs = jobs;
    this.host = jobs.host;
    this.runner = new JobRunner(this, settings, host, () -> schedules.get(0).task);
  }

  @Override
  public String name() {
    return settings.name();
  }

  @Override
  public JobStatus status() {
    JobRun run = runner.running();
    JobHistory history = runner.history();
    Clock clock = host.wallClock();
    Duration extraWait = runner.extraRunWait();
    Instant next = extraWait == null || run != null ? null : clock.instant().minus(extraWait);
    boolean isPaused = paused;
    if (!isPaused && !cancelled) {
      for (JobSchedule schedule : schedules) {
        next = earlier(next, run == null ? schedule.nextRun(clock) : schedule.nextRunAhead(clock));
      }
    }
    return new JobStatus(
        describeSchedules(),
        run != null ? JobStatus.State.RUNNING : idleState(isPaused, next, clock),
        isPaused,
        next,
        run == null ? null : run.started,
        run != null && run.isStuck(history),
        history.runs(),
        history.failures(),
        history.lastRun());
  }

  @Override
  public synchronized void pause() {
    requireNotCancelled();
    paused = true;
    stopSchedules();
  }

  @Override
  public synchronized void resume() {
    requireNotCancelled();
    if (!paused) {
      return;
    }
    try {
      for (JobSchedule schedule : schedules) {
        schedule.skipMissed();
        start(schedule);
      }
      paused = false;
      notifyAll();
    } finally {
      if (paused) {
        stopSchedules();
      }
    }
  }

  @Override
  public synchronized void runNow() {
    requireNotCancelled();
    runner.askForRun();
  }

  @Override
  public synchronized void reschedule(Trigger trigger) {
    requireNotCancelled();
    replace(schedules.get(0).task, jobs.cadenceOf(trigger));
  }

  @Override
  public synchronized void cancel() {
    cancelled = true;
    stopSchedules();
    runner.dropExtra();
    jobs.remove(this);
    notifyAll();
  }

  @Override
  public String toString() {
    return "Job[" + name() + "]";
  }

  /** Puts one schedule in the place of all. Returns false if the job has been cancelled. */
  synchronized boolean replace(SeriesTasks.Wrapped task, Cadence cadence) {
    if (cancelled) {
      return false;
    }
    JobSchedule replacement = accept(task, cadence);
    List<JobSchedule> replaced = schedules;
    replaced.forEach(JobSchedule::markReplaced);
    schedules = List.of(replacement);
    replaced.forEach(schedule -> schedule.stop(false));
    runner.dropScheduledExtra();
    return true;
  }

  /** Adds a schedule, and forgets those that have ended. Null if the job has been cancelled. */
  synchronized @Nullable JobSchedule add(SeriesTasks.Wrapped task, Cadence cadence) {
    if (cancelled) {
      return null;
    }
    JobSchedule added = accept(task, cadence);
    Stream<JobSchedule> live = schedules.stream().filter(schedule -> schedule.dueTime() != null);
    schedules = Stream.concat(live, Stream.of(added)).toList();
    return added;
  }

  /** Ends one schedule, or what has replaced it. The job is cancelled with its last. */
  synchronized void remove(JobSchedule schedule, boolean interrupt) {
    JobSchedule removed = standingFor(schedule);
    if (removed == null) {
      return;
    }
    removed.stop(interrupt);
    if (schedules.size() == 1) {
      cancel();
    } else {
      schedules = schedules.stream().filter(other -> other != removed).toList();
      notifyAll();
    }
  }

  /** The schedule itself if the job still has it, or else what has replaced it, or null. */
  @Nullable JobSchedule standingFor(JobSchedule schedule) {
    if (cancelled) {
      return null;
    }
    List<JobSchedule> current = schedules;
    if (current.contains(schedule)) {
      return schedule;
    }
    return schedule.isReplaced() ? current.get(0) : null;
  }

  /**
   * Waits out any pause, and returns the series that stands for a schedule; null if it has no time.
   *
   * @param endNanos when to give up, by {@link System#nanoTime}
   * @throws CancellationException if the schedule has been removed
   */
  synchronized @Nullable Future<?> awaitSeries(JobSchedule schedule, long endNanos)
      throws InterruptedException, TimeoutException {
    while (true) {
      JobSchedule current = standingFor(schedule);
      if (current == null) {
        throw new CancellationException();
      }
      if (!paused) {
        return current.future();
      }
      long leftNanos = endNanos - System.nanoTime();
      if (leftNanos <= 0) {
        throw new TimeoutException();
      }
      NANOSECONDS.timedWait(this, leftNanos);
    }
  }

  /** False while its first schedule has yet to be accepted. */
  boolean isListed() {
    return !schedules.isEmpty();
  }

  /** Makes a schedule, and starts it unless the job is paused. A job that gets none is removed. */
  private JobSchedule accept(SeriesTasks.Wrapped task, Cadence cadence) {
    try {
      JobSchedule schedule = new JobSchedule(cadence, settings.jitter(), task);
      if (!paused) {
        start(schedule);
      }
      return schedule;
    } catch (RuntimeException | Error refusal) {
      if (schedules.isEmpty()) {
        cancel();
      }
      throw refusal;
    }
  }

  private void start(JobSchedule schedule) {
    schedule.start(
        host.executors().series,
        new JobTask(
            name(), starter -> runner.runScheduled(schedule, () -> isWanted(schedule, starter))));
  }

  /**
   * To the executor, a rate or delay with jitter is a timetable, which a shutdown lets run once.
   */
  private boolean isWanted(JobSchedule schedule, JobTask starter) {
    WheelScheduledExecutor executor = host.executors().plain;
    return schedule.isStartedBy(starter)
        && !(schedule.cadence.isPeriodic()
            && executor.isShutdown()
            && !executor.getContinueExistingPeriodicTasksAfterShutdownPolicy());
  }

  private void stopSchedules() {
    schedules.forEach(schedule -> schedule.stop(false));
    runner.dropScheduledExtra();
  }

  private String describeSchedules() {
    List<JobSchedule> all = schedules;
    String words =
        all.size() == 1
            ? all.get(0).cadence.description()
            : all.stream()
                .map(each -> each.cadence.description())
                .collect(Collectors.joining("; "));
    return settings.jitter().isZero()
        ? words
        : words + ", jitter " + IntervalCadence.inWords(settings.jitter());
  }

  private JobStatus.State idleState(boolean isPaused, @Nullable Instant next, Clock clock) {
    if (cancelled) {
      return JobStatus.State.CANCELLED;
    }
    if (next == null) {
      return isPaused ? JobStatus.State.PAUSED : JobStatus.State.ENDED;
    }
    return next.isAfter(clock.instant()) ? JobStatus.State.SCHEDULED : JobStatus.State.WAITING;
  }

  private void requireNotCancelled() {
    Assert.state(!cancelled, () -> "The job '" + name() + "' has been cancelled");
  }

  private static @Nullable Instant earlier(@Nullable Instant one, @Nullable Instant other) {
    return one == null || (other != null && other.isBefore(one)) ? other : one;
  }
}
