package io.timewheel.spring.internal.job;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.CancellationException;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The future that Spring keeps for one {@code @Scheduled} annotation. It follows the job through
 * pauses and new schedules, so that {@code /actuator/scheduledtasks} shows the true next run, and
 * destroying the bean cancels the job.
 */
final class MethodFuture implements ScheduledFuture<@Nullable Void> {
  private final WheelJob job;
  private final JobSchedule schedule;

  /** Set if the schedule had already ended when it was removed, so that its outcome stays. */
  private volatile @Nullable JobSchedule ended;

  MethodFuture(WheelJob job, JobSchedule schedule) {
    this.job = job;
    this.schedule = schedule;
  }

  /** Zero while the job is paused, which Spring shows as no next run. */
  @Override
  public long getDelay(TimeUnit unit) {
    JobSchedule current = current();
    ScheduledFuture<?> series = current == null ? null : current.future();
    return series == null ? 0 : series.getDelay(unit);
  }

  @Override
  public int compareTo(Delayed other) {
    return other == this ? 0 : Long.compare(getDelay(NANOSECONDS), other.getDelay(NANOSECONDS));
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    JobSchedule current = current();
    boolean wasDone = isDone();
    if (wasDone) {
      ended = current;
    }
    job.remove(schedule, mayInterruptIfRunning);
    return !wasDone;
  }

  @Override
  public boolean isCancelled() {
    JobSchedule current = current();
    Future<?> series = current == null ? null : current.endedFuture();
    return current == null || (series != null && series.isCancelled());
  }

  @Override
  public boolean isDone() {
    JobSchedule current = current();
    return current == null || current.dueTime() == null;
  }

  @Override
  public @Nullable Void get() throws InterruptedException, ExecutionException {
    try {
      return get(Long.MAX_VALUE, NANOSECONDS);
    } catch (TimeoutException e) {
      throw new AssertionError("292 years have passed", e);
    }
  }

  /** Waits as the future of the job's series does, and goes on to any series that replaces it. */
  @Override
  public @Nullable Void get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    long endNanos = System.nanoTime() + unit.toNanos(timeout);
    while (true) {
      JobSchedule over = ended;
      Future<?> series = over != null ? over.future() : job.awaitSeries(schedule, endNanos);
      try {
        if (series != null) {
          series.get(endNanos - System.nanoTime(), NANOSECONDS);
        }
        return null;
      } catch (CancellationException stopped) {
        if (isCancelled()) {
          throw stopped;
        }
      }
    }
  }

  private @Nullable JobSchedule current() {
    JobSchedule over = ended;
    return over != null ? over : job.successorOf(schedule);
  }
}
