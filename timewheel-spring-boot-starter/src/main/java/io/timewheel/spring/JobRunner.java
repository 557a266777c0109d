package io.timewheel.spring;

import io.timewheel.WheelScheduledExecutor;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Makes the runs of one job, one at a time, and keeps their history.
 *
 * <p>Besides those of its schedules, a job can have one <i>extra</i> run: one that was asked for,
 * or a scheduled one that came due during another. It never holds a worker while it waits. Instead
 * the run in progress hands it to the executor when it ends.
 *
 * <p>It shares its job's lock, which is never held during a run. Reading takes no lock.
 */
final class JobRunner {
  private static final Log logger = LogFactory.getLog(Job.class);

  private static final class Extra {
    /** On the steady clock. */
    final Instant due;

    /** A run that was asked for survives a pause and a new schedule. */
    boolean askedFor;

    /** Once it has had to wait for a run, whichever run starts next stands for it. */
    boolean heldBack;

    /** Null while it waits for the run in progress. */
    volatile @Nullable Future<?> submitted;

    Extra(Instant due) {
      this.due = due;
    }
  }

  private final Object lock;
  private final JobSettings settings;
  private final JobHost host;
  private final Supplier<Runnable> task;
  private volatile JobHistory history = JobHistory.EMPTY;
  private volatile @Nullable JobRun running;
  private volatile @Nullable Extra extra;

  JobRunner(Object lock, JobSettings settings, JobHost host, Supplier<Runnable> task) {
    this.lock = lock;
    this.settings = settings;
    this.host = host;
    this.task = task;
  }

  JobHistory history() {
    return history;
  }

  @Nullable JobRun running() {
    return running;
  }

  /** How long the extra run has been due, or null if there is none. */
  @Nullable Duration extraRunWait() {
    Extra waiting = liveExtra();
    return waiting == null ? null : Duration.between(waiting.due, host.steadyClock().instant());
  }

  /** Called on a worker when a series is due. {@code isWanted} is asked under the lock. */
  void runScheduled(JobSchedule schedule, BooleanSupplier isWanted) {
    JobRun run;
    synchronized (lock) {
      if (!isWanted.getAsBoolean()) {
        return;
      }
      long lateNanos = -schedule.delayNanos();
      Extra waiting = liveExtra();
      if (running != null) {
        if (waiting == null) {
          holdBack(new Extra(host.steadyClock().instant().minusNanos(lateNanos)));
        }
        return;
      }
      if (waiting != null && waiting.heldBack) {
        dropExtra(); // Or else a series that is always behind would keep it waiting for ever.
      }
      run = begin(lateNanos);
    }
    perform(run, schedule.task);
  }

  /** Called under the lock. */
  void askForRun() {
    Extra wanted = liveExtra();
    if (wanted == null) {
      wanted = new Extra(host.steadyClock().instant());
      if (running == null) {
        submit(wanted);
      } else {
        holdBack(wanted);
      }
    }
    wanted.askedFor = true;
  }

  /** Called under the lock: drops the extra run if it came from a schedule. */
  void dropScheduledExtra() {
    Extra waiting = extra;
    if (waiting != null && !waiting.askedFor) {
      dropExtra();
    }
  }

  /** Called under the lock. */
  void dropExtra() {
    Extra dropped = extra;
    extra = null;
    Future<?> submitted = dropped == null ? null : dropped.submitted;
    if (submitted != null) {
      submitted.cancel(false);
    }
  }

  /** The extra run, unless the executor has given it up, say because its decorator threw. */
  private @Nullable Extra liveExtra() {
    Extra waiting = extra;
    Future<?> submitted = waiting == null ? null : waiting.submitted;
    return submitted != null && submitted.isDone() ? null : waiting;
  }

  private void holdBack(Extra waiting) {
    waiting.heldBack = true;
    waiting.submitted = null;
    extra = waiting;
  }

  private void submit(Extra wanted) {
    wanted.submitted =
        host.executors().series.submit(new JobTask(settings.name(), unused -> runExtra(wanted)));
    extra = wanted;
  }

  private void runExtra(Extra wanted) {
    JobRun run;
    Runnable current;
    synchronized (lock) {
      if (extra != wanted) {
        return;
      }
      if (running != null) {
        holdBack(wanted);
        return;
      }
      current = task.get();
      run = begin(WheelScheduledExecutor.nanosBetween(wanted.due, host.steadyClock().instant()));
      extra = null;
    }
    perform(run, current);
  }

  private JobRun begin(long lateNanos) {
    JobRun run = new JobRun(settings, host, lateNanos);
    running = run;
    return run;
  }

  private void perform(JobRun run, Runnable body) {
    try {
      run.perform(body);
    } finally {
      end(run);
    }
  }

  private void end(JobRun run) {
    synchronized (lock) {
      try {
        history = history.with(run.result());
      } finally {
        running = null; // Even if the heap is full.
      }
      Extra waiting = extra;
      if (waiting != null && waiting.submitted == null) {
        extra = null;
        try {
          submit(waiting);
        } catch (RuntimeException refusal) {
          logger.warn("Dropped a waiting run of the job '" + settings.name() + "': " + refusal);
        }
      }
    }
  }
}
