package io.timewheel.spring.internal.job;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.timewheel.spring.Job;
import io.timewheel.spring.internal.bridge.SeriesTracing;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Interrupts one run of a job when its time is up.
 *
 * <p>The scheduler cannot do that itself: its only worker may be the one that is stuck, and it may
 * be at its limit or shutting down. So all timeouts share one daemon thread, which exists only
 * while it is needed.
 */
final class RunTimeout {
  private static final Log logger = LogFactory.getLog(Job.class);
  private static final ScheduledThreadPoolExecutor WATCHER = newWatcher();

  /** Manual time can jump at any moment and tells nobody, so it is looked at this often. */
  private static final Duration MANUAL_TIME_POLL = Duration.ofMillis(5);

  private final String jobName;
  private final Duration timeout;
  private final SteadyClock clock;
  private final long startNanos;
  private final Thread worker = Thread.currentThread();

  @GuardedBy("this")
  private @Nullable Future<?> checks;

  @GuardedBy("this")
  private boolean interrupted;

  // Only the watched thread uses these two.
  private boolean stopped;
  private boolean timedOut;

  private RunTimeout(String jobName, Duration timeout, SteadyClock clock) {
    this.jobName = jobName;
    this.timeout = timeout;
    this.clock = clock;
    this.startNanos = clock.nanos();
  }

  /**
   * Starts to watch the calling thread. It stops before an error handler, so as not to cut it
   * short.
   */
  static RunTimeout start(String jobName, Duration timeout, SteadyClock clock) {
    RunTimeout watch = new RunTimeout(jobName, timeout, clock);
    SeriesTracing.beforeErrorHandler(watch::stop);
    watch.checkEvery((clock.isManual() ? MANUAL_TIME_POLL : timeout).toNanos());
    return watch;
  }

  /**
   * Called by the watched thread. Clears the timeout's interrupt, and returns whether it timed out.
   */
  synchronized boolean stop() {
    if (!stopped) {
      stopped = true;
      timedOut = isOverdue();
      stopChecks();
      SeriesTracing.beforeErrorHandler(null);
      if (interrupted) {
        Thread.interrupted();
      }
    }
    return timedOut;
  }

  TimeoutException asException() {
    return new TimeoutException(
        "The job '" + jobName + "' has passed its timeout of " + IntervalRule.format(timeout));
  }

  private synchronized void checkEvery(long nanos) {
    checks = WATCHER.scheduleWithFixedDelay(this::check, nanos, nanos, NANOSECONDS);
  }

  private void check() {
    if (isOverdue()) {
      String place =
          Stream.of(worker.getStackTrace())
              .filter(
                  frame ->
                      frame.getModuleName() == null || !frame.getModuleName().startsWith("java."))
              .findFirst()
              .map(frame -> ", at " + frame)
              .orElse("");
      if (interrupt()) {
        logger.warn("Interrupted the job '" + jobName + "' for its timeout" + place);
      }
    }
  }

  /** Under the lock, so that the interrupt cannot reach the worker's next task. */
  private synchronized boolean interrupt() {
    if (checks == null) {
      return false;
    }
    stopChecks();
    interrupted = true;
    worker.interrupt();
    return true;
  }

  @GuardedBy("this")
  private void stopChecks() {
    if (checks != null) {
      checks.cancel(false);
      checks = null;
    }
  }

  private boolean isOverdue() {
    return clock.nanos() - startNanos >= timeout.toNanos();
  }

  private static ScheduledThreadPoolExecutor newWatcher() {
    ScheduledThreadPoolExecutor watcher =
        new ScheduledThreadPoolExecutor(
            1,
            task -> {
              Thread thread = new Thread(null, task, "timewheel-job-timeouts", 0, false);
              thread.setDaemon(true);
              return thread;
            });
    watcher.setRemoveOnCancelPolicy(true);
    watcher.setKeepAliveTime(10, SECONDS);
    watcher.allowCoreThreadTimeOut(true);
    return watcher;
  }
}
