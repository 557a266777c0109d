package io.timewheel.spring.internal.job;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.timewheel.spring.Job;
import io.timewheel.spring.JobStatus;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.util.Assert;

/**
 * A job: its schedules, and whether they are on the wheel. It has one schedule, unless it is a
 * method with several {@code @Scheduled} annotations. Its {@link JobRunner} makes the runs.
 *
 * <p>Every change is made under one lock, which workers need too. A trigger may be slow or take
 * locks of its own, so it is asked before that lock is taken.
 */
final class WheelJob implements Job {
  private final Object lock = new Object();
  private final JobSettings settings;
  private final Jobs jobs;
  private final JobRunner runner;

  /** Null if the job was made at run time. */
  final @Nullable MethodOrigin origin;

  /** Empty only until the first has been accepted. */
  private volatile List<JobSchedule> schedules = List.of();

  private volatile boolean paused;
  private volatile boolean cancelled;

  /** Tells {@link #resume} whether the job was changed while it asked the triggers. */
  private volatile Object version = new Object();

  WheelJob(JobSettings settings, @Nullable MethodOrigin origin, boolean paused, Jobs jobs) {
    this.settings = settings;
    this.origin = origin;
    this.paused = paused;
    this.jobs = jobs;
    this.runner =
        new JobRunner(lock, settings, jobs.host, jobs.cancelledButRunning, this::afterRun);
  }

  @Override
  public String name() {
    return settings.name();
  }

  @Override
  public JobStatus status() {
    return new JobStatusReader(schedules, paused, cancelled, settings, runner).status(jobs.host);
  }

  @Override
  public void pause() {
    synchronized (lock) {
      requireNotCancelled();
      paused = true;
      for (JobSchedule schedule : schedules) {
        // A delay counts from the end of the run in progress, so its series is stopped only then.
        if (schedule.rule.hasFixedTimes() || !runner.isRunning(schedule)) {
          schedule.stop();
        }
      }
      runner.dropOwedRun();
      changed();
    }
  }

  @Override
  public void resume() {
    while (true) {
      Object seen;
      synchronized (lock) {
        requireNotCancelled();
        seen = version;
      }
      Map<JobSchedule, JitteredTimes> restarts = new LinkedHashMap<>();
      for (JobSchedule schedule : schedules) {
        JitteredTimes times = schedule.timesToResumeWith();
        if (times != null) {
          restarts.put(schedule, times);
        }
      }
      synchronized (lock) {
        if (version == seen) {
          startAll(restarts);
          paused = false;
          changed();
          return;
        }
      }
    }
  }

  @Override
  public void runNow() {
    synchronized (lock) {
      requireNotCancelled();
      runner.addRequestedRun(schedules.get(0).task);
    }
  }

  @Override
  public void reschedule(Trigger trigger) {
    requireNotCancelled();
    var replacement =
        new JobSchedule(jobs.ruleOf(trigger), settings.jitter(), schedules.get(0).task);
    synchronized (lock) {
      requireNotCancelled();
      replacement.task = schedules.get(0).task;
      replaceSchedules(replacement);
    }
  }

  @Override
  public void cancel() {
    synchronized (lock) {
      end(/* passOnPause= */ false);
    }
  }

  @Override
  public String toString() {
    return "Job[" + name() + "]";
  }

  /** As {@link #cancel}, but a trigger's run that is due and a run on request are still made. */
  void cancelAfterDueRuns() {
    synchronized (lock) {
      schedules.stream()
          .filter(schedule -> schedule.rule.isPeriodic() || !schedule.isOverdue())
          .forEach(JobSchedule::stop);
      unregister(/* passOnPause= */ false);
    }
  }

  /**
   * Sets the task and the schedule. A schedule that is the same as before goes on undisturbed.
   * Returns false if the job has been cancelled.
   */
  boolean replace(Runnable task, ScheduleRule rule) {
    JobSchedule replacement = plan(task, rule);
    synchronized (lock) {
      if (cancelled) {
        return false;
      }
      JobSchedule only = schedules.size() == 1 ? schedules.get(0) : null;
      if (only != null && only.dueTime() != null && only.rule.isSameAs(rule)) {
        only.task = task;
      } else {
        replaceSchedules(replacement);
      }
      JobSchedule extra = runner.extra();
      if (extra != null) {
        extra.task = task;
      }
      return true;
    }
  }

  /** Adds a schedule, and forgets those that have ended. Null if the job has been cancelled. */
  @Nullable JobSchedule add(Runnable task, ScheduleRule rule) {
    JobSchedule added = plan(task, rule);
    synchronized (lock) {
      if (cancelled) {
        return null;
      }
      startUnlessPaused(added);
      List<JobSchedule> live = new ArrayList<>();
      for (JobSchedule schedule : schedules) {
        if (schedule.dueTime() != null) {
          live.add(schedule);
        }
      }
      live.add(added);
      schedules = List.copyOf(live);
      changed();
      return added;
    }
  }

  /**
   * Ends one schedule, or what has replaced it, as Spring does when it destroys the bean. The job
   * ends with its last.
   */
  void remove(JobSchedule schedule, boolean interrupt) {
    synchronized (lock) {
      JobSchedule removed = successorOf(schedule);
      if (removed == null) {
        return;
      }
      removed.stop();
      if (schedules.size() == 1) {
        end(/* passOnPause= */ true);
      } else {
        schedules = schedules.stream().filter(other -> other != removed).toList();
        changed();
      }
      if (interrupt && (cancelled || runner.isRunning(removed))) {
        runner.interrupt();
      }
    }
  }

  /** The schedule itself if the job still has it, or else what has replaced it, or null. */
  @Nullable JobSchedule successorOf(JobSchedule schedule) {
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
   * Waits out any pause, and returns the series of a schedule or of its successor; null if it has
   * no time.
   *
   * @param endNanos when to give up, by {@link System#nanoTime}
   * @throws CancellationException if the schedule has been removed
   */
  @Nullable Future<?> awaitSeries(JobSchedule schedule, long endNanos)
      throws InterruptedException, TimeoutException {
    synchronized (lock) {
      while (true) {
        JobSchedule current = successorOf(schedule);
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
        NANOSECONDS.timedWait(lock, leftNanos);
      }
    }
  }

  /** False while its first schedule has yet to be accepted. */
  boolean isListed() {
    return !schedules.isEmpty();
  }

  /** Gives up the name if the job never got a schedule. */
  void unregisterIfEmpty() {
    synchronized (lock) {
      if (schedules.isEmpty()) {
        unregister(/* passOnPause= */ true);
      }
    }
  }

  private JobSchedule plan(Runnable task, ScheduleRule rule) {
    return new JobSchedule(rule, settings.jitter(), task);
  }

  /** A run that was already waiting for a worker is not lost. */
  private void replaceSchedules(JobSchedule replacement) {
    List<JobSchedule> replaced = schedules;
    boolean owesRun =
        !paused && !replacement.isOverdue() && replaced.stream().anyMatch(JobSchedule::owesRun);
    startUnlessPaused(replacement);
    replaced.forEach(JobSchedule::markReplaced);
    schedules = List.of(replacement);
    replaced.forEach(JobSchedule::stop);
    changed();
    if (owesRun) {
      runner.addOwedRun(replacement.task);
    }
  }

  private void startUnlessPaused(JobSchedule schedule) {
    if (!paused) {
      runner.start(schedule, schedule.times());
    }
  }

  /** Starts all of them or none. */
  private void startAll(Map<JobSchedule, JitteredTimes> restarts) {
    try {
      restarts.forEach(runner::start);
    } catch (RuntimeException | Error refusal) {
      restarts.keySet().forEach(JobSchedule::stop);
      throw refusal;
    }
  }

  private void afterRun(JobSchedule schedule) {
    if (paused && schedules.contains(schedule)) {
      schedule.stop();
      changed();
    }
  }

  private void end(boolean passOnPause) {
    schedules.forEach(JobSchedule::stop);
    runner.dropExtra();
    unregister(passOnPause);
  }

  /** The pause is passed on to the job of the same method, if its bean is created again. */
  private void unregister(boolean passOnPause) {
    cancelled = true;
    runner.holdNameWhileRunning();
    jobs.remove(this, passOnPause && paused);
    changed();
  }

  private void changed() {
    version = new Object();
    lock.notifyAll();
  }

  private void requireNotCancelled() {
    Assert.state(!cancelled, () -> "The job '" + name() + "' has been cancelled");
  }
}
