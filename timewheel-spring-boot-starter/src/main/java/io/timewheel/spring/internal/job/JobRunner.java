package io.timewheel.spring.internal.job;

import io.timewheel.WheelScheduledExecutor;
import io.timewheel.spring.Job;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Makes the runs of one job, one at a time, and keeps their history. Besides its schedules, a job
 * can have one <i>extra</i> run, which is a schedule with a single time.
 *
 * <p>A run that comes due while the job is running does not hold a worker. Its series stays on the
 * wheel and tries again shortly, so the limit cannot refuse it and its trigger learns the run's
 * true times. If another run started while this one waited, this one is dropped. A plain rate or
 * delay cannot be told to try again: the rate gets an extra run, and the delay starts anew.
 *
 * <p>Changes are made under the job's lock, which is not held during a run. Reading needs none.
 */
final class JobRunner {
  private static final Log logger = LogFactory.getLog(Job.class);

  private final Object lock;
  private final JobSettings settings;
  private final JobHost host;
  private final Set<String> runningNames;
  private final Consumer<JobSchedule> afterRun;

  private volatile JobHistory history = JobHistory.EMPTY;
  private volatile @Nullable JobRun running;
  private volatile @Nullable JobSchedule extra;

  /** A run from {@code runNow} survives a pause. One that makes up for a scheduled run does not. */
  private boolean extraIsRequested;

  private long runsBegun;

  /**
   * Creates the runner of a job.
   *
   * @param runningNames shared by all jobs, so that one that is cancelled and made again waits too
   * @param afterRun called under the lock with the schedule whose run has ended
   */
  JobRunner(
      Object lock,
      JobSettings settings,
      JobHost host,
      Set<String> runningNames,
      Consumer<JobSchedule> afterRun) {
    this.lock = lock;
    this.settings = settings;
    this.host = host;
    this.runningNames = runningNames;
    this.afterRun = afterRun;
  }

  JobHistory history() {
    return history;
  }

  @Nullable JobRun running() {
    return running;
  }

  boolean isRunning(JobSchedule schedule) {
    JobRun run = running;
    return run != null && run.schedule == schedule;
  }

  /** The extra run, unless the executor has given it up, say because its decorator threw. */
  @Nullable JobSchedule extra() {
    JobSchedule waiting = extra;
    return waiting == null || waiting.dueTime() == null ? null : waiting;
  }

  /** Puts a schedule on the wheel. */
  void start(JobSchedule schedule, JitteredTimes times) {
    schedule.start(
        host.executors().forWrappedSeries,
        times,
        new JobTask(settings.name(), starter -> onDue(schedule, starter)));
  }

  void addRequestedRun(Runnable task) {
    addExtra(task);
    extraIsRequested = true;
  }

  /** Makes up for a scheduled run that was due, and that its series cannot make. */
  void addOwedRun(Runnable task) {
    try {
      addExtra(task);
    } catch (RejectedExecutionException refusal) {
      logger.warn("Skipped a run of the job '" + settings.name() + "'", refusal);
    }
  }

  void dropOwedRun() {
    if (!extraIsRequested) {
      dropExtra();
    }
  }

  void dropExtra() {
    if (extra != null) {
      extra.stop();
      extra = null;
    }
  }

  private void addExtra(Runnable task) {
    JobSchedule wanted = extra();
    if (wanted == null) {
      ScheduleRule now = new IntervalRule(IntervalRule.Kind.ONCE, 0, Duration.ZERO, host);
      wanted = new JobSchedule(now, Duration.ZERO, task);
      start(wanted, wanted.times());
      extra = wanted;
      extraIsRequested = false;
    }
    wanted.stopWaiting(); // A run that began before this call is no reason to drop this one.
  }

  private void onDue(JobSchedule schedule, JobTask starter) {
    JobRun run;
    synchronized (lock) {
      run = isWanted(schedule, starter) ? tryToBegin(schedule) : null;
    }
    if (run != null) {
      try {
        run.perform();
      } finally {
        end(run);
      }
    }
  }

  /**
   * False for a series that has been stopped, and for a rate or delay after shutdown. The executor
   * sees one with jitter as a timetable, and would let it run once more.
   */
  private boolean isWanted(JobSchedule schedule, JobTask starter) {
    WheelScheduledExecutor executor = host.executors().plain;
    return schedule.isStartedBy(starter)
        && !(schedule.rule.isPeriodic()
            && executor.isShutdown()
            && !executor.getContinueExistingPeriodicTasksAfterShutdownPolicy());
  }

  private @Nullable JobRun tryToBegin(JobSchedule schedule) {
    JobRun run = schedule.isSuperseded(runsBegun) ? null : new JobRun(schedule, settings, host);
    if (run != null && !runningNames.add(settings.name())) {
      waitForTurn(schedule);
      return null;
    }
    if (run != null) {
      running = run;
      runsBegun++;
      schedule.markRunBegun();
    }
    schedule.stopWaiting();
    if (schedule == extra) {
      extra = null;
    }
    return run;
  }

  private void waitForTurn(JobSchedule schedule) {
    if (schedule.rule.usesTimetable(schedule.times())) {
      schedule.waitFrom(runsBegun);
      schedule.times().tryAgain();
    } else if (schedule.rule.hasFixedTimes()) {
      addOwedRun(schedule.task);
    }
  }

  private void end(JobRun run) {
    synchronized (lock) {
      try {
        history = history.with(run.result());
      } finally { // Even if the heap is full.
        running = null;
        runningNames.remove(settings.name());
        afterRun.accept(run.schedule);
      }
    }
  }
}
