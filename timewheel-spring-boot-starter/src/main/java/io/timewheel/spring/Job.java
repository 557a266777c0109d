package io.timewheel.spring;

import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.Trigger;

/**
 * A named task with a schedule, which can be watched and steered. Every {@code @Scheduled} method
 * is one, and {@link TimeWheelScheduler#job} makes others. A job never overlaps itself.
 *
 * <p>A run that comes due during another waits without holding a worker, and several that wait
 * become one. It starts within a second of the other's end, except that a fixed delay without
 * jitter waits one more delay. At the scheduler's limit, a fixed rate without jitter skips that
 * run.
 *
 * <p>A method with several {@code @Scheduled} annotations is one job. The same method of further
 * beans gets "#2", "#3" and so on after its name. A method's job ends with its bean.
 *
 * <p>Thread-safe, and a job may steer itself. No call interrupts or waits for a run in progress. A
 * call that throws has changed nothing. Once the job is cancelled, the calls that steer it throw
 * {@link IllegalStateException}.
 */
public interface Job {
  /** The name, which is unique within its scheduler. */
  String name();

  /** What the job is doing now, and how its runs have gone. */
  JobStatus status();

  /**
   * Starts no more scheduled runs until {@link #resume}. If the job's bean is destroyed and created
   * again, the new bean's job is paused too.
   */
  void pause();

  /**
   * Goes on from the next time that is still ahead. Runs missed in the pause are not made up. A
   * rate or a cron keeps its times, and a delay that ran out starts again. It also restarts a
   * schedule that {@linkplain JobStatus#scheduleError an error} has ended.
   *
   * @throws TaskRejectedException if the scheduler is shut down or at its limit
   */
  void resume();

  /**
   * Adds one run, as soon as a worker is free and any run in progress has ended. The schedule and a
   * pause stay as they are. Calls made before that run starts share it. On manual time, the run
   * happens at the next {@code advance}.
   *
   * @throws TaskRejectedException if the scheduler is shut down or at its limit
   */
  void runNow();

  /**
   * Replaces the schedule. The counts, a pause and a run that is already due stay as they are.
   *
   * @throws TaskRejectedException if the scheduler is shut down or at its limit
   */
  void reschedule(Trigger trigger);

  /** Ends the job for good, frees its name and forgets any pause. */
  void cancel();
}
