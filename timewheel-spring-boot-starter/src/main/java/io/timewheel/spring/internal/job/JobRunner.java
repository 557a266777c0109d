package io.timewheel.spring.internal.job;

import io.timewheel.WheelScheduledExecutor;
import io.timewheel.spring.Job;
import io.timewheel.spring.internal.bridge.ErrorRouting;
import io.timewheel.spring.internal.bridge.NamedTask;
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
  private final String name;
  private final JobHost host;
  private final Set<String> cancelledButRunning;
  private final Consumer<JobSchedule> afterRun;

  private volatile @Nullable JobRun last;
  private volatile @Nullable JobRun running;
  private volatile @Nullable JobSchedule extra;

  /** A run from {@code runNow} survives a pause. One that makes up for a scheduled run does not. */
  private boolean extraIsRequested;

  private long runsBegun;

  // Of the run in progress.
  private @Nullable JobSchedule runningSchedule;
  private @Nullable Thread worker;
  private boolean holdsName;

  /**
   * Creates the runner of a job.
   *
   * @param cancelledButRunning names, shared by all jobs, so that a job that is cancelled and made
   *     again waits for its old run
   * @param afterRun called under the lock with the schedule whose run has ended
   */
  JobRunner(
      Object lock,
      JobSettings settings,
      JobHost host,
      Set<String> cancelledButRunning,
      Consumer<JobSchedule> afterRun) {
    this.lock = lock;
    this.settings = settings;
    this.name = settings.name();
    this.host = host;
    this.cancelledButRunning = cancelledButRunning;
    this.afterRun = afterRun;
  }

  /** The last run that has ended. */
  @Nullable JobRun last() {
    return last;
  }

  @Nullable JobRun running() {
    return running;
  }

  boolean isRunning(JobSchedule schedule) {
    return runningSchedule == schedule;
  }

  /** A run ends under the lock, so this cannot reach the worker's next task. */
  void interrupt() {
    if (worker != null) {
      worker.interrupt();
    }
  }

  /** Keeps any new job of this name waiting until the run in progress has ended. */
  void holdNameWhileRunning() {
    if (running != null) {
      holdsName = true;
      cancelledButRunning.add(name);
    }
  }

  /** The extra run, unless the executor has given it up, say because its decorator threw. */
  @Nullable JobSchedule extra() {
    JobSchedule waiting = extra;
    return waiting == null || waiting.dueTime() == null ? null : waiting;
  }

  /** Puts a schedule on the wheel. */
  void start(JobSchedule schedule, JitteredTimes times) {
    schedule.start(host.executors().forWrappedSeries, times, new Starter(schedule));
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
      logger.warn("Skipped a run of the job '" + name + "'", refusal);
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

  /** Returns null if the run has to wait or is dropped. */
  private @Nullable JobRun tryToBegin(JobSchedule schedule) {
    JobRun run = null;
    if (!schedule.isSuperseded(runsBegun)) {
      if (running != null || cancelledButRunning.contains(name)) {
        waitForTurn(schedule);
        return null;
      }
      run = new JobRun(host.wallClock().instant(), host.steadyClock().nanos());
      schedule.begin(run);
      runningSchedule = schedule;
      worker = Thread.currentThread();
      running = run;
      runsBegun++;
    }
    schedule.stopWaiting();
    if (schedule == extra) {
      extra = null;
    }
    return run;
  }

  /**
   * The executor sees a rate or delay with jitter as a timetable, which a shutdown lets run once.
   */
  private boolean isStoppedByShutdown(JobSchedule schedule) {
    if (!schedule.usesTimetable || !schedule.rule.isPeriodic()) {
      return false;
    }
    WheelScheduledExecutor executor = host.executors().plain;
    return executor.isShutdown() && !executor.getContinueExistingPeriodicTasksAfterShutdownPolicy();
  }

  private void waitForTurn(JobSchedule schedule) {
    if (schedule.usesTimetable) {
      schedule.waitFrom(runsBegun);
      schedule.times().tryAgain();
    } else if (schedule.rule.hasFixedTimes()) {
      addOwedRun(schedule.task);
    }
  }

  /** Runs the task. A failure has been through the error handler, and is thrown to be counted. */
  private void perform(Runnable task, JobRun run) {
    Duration limit = settings.timeout();
    RunTimeout timeout = null;
    try {
      if (limit != null) {
        timeout = RunTimeout.start(name, limit, host.steadyClock());
      }
      task.run();
    } catch (Throwable failure) {
      run.error = ErrorRouting.unwrap(failure).getClass().getName();
      if (!host.executors().hasCustomHandler) { // Spring's has logged the failure, but no name.
        logger.warn("The job '" + name + "' failed with " + run.error);
      }
      throw failure;
    } finally {
      run.timedOut = timeout != null && timeout.stop();
    }
    if (timeout != null && run.timedOut) {
      host.executors().tracing.fail(timeout.asException());
    }
  }

  private void end(JobSchedule schedule, JobRun run) {
    run.end(host.steadyClock().nanos(), last);
    synchronized (lock) {
      last = run;
      running = null;
      runningSchedule = null;
      worker = null;
      if (holdsName) {
        holdsName = false;
        cancelledButRunning.remove(name);
      }
      afterRun.accept(schedule);
    }
  }

  /** What the wheel holds for one series of the job. */
  private final class Starter implements NamedTask {
    private final JobSchedule schedule;

    Starter(JobSchedule schedule) {
      this.schedule = schedule;
    }

    @Override
    public String name() {
      return name;
    }

    @Override
    public void run() {
      JobRun run;
      Runnable task;
      synchronized (lock) {
        run =
            schedule.isStartedBy(this) && !isStoppedByShutdown(schedule)
                ? tryToBegin(schedule)
                : null;
        task = schedule.task;
      }
      if (run != null) {
        try {
          perform(task, run);
        } finally {
          end(schedule, run);
        }
      }
    }
  }
}
