package io.timewheel.spring.durable;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.support.CronExpression;

/**
 * Timers kept in the application's database, one for each name and key. Thread-safe.
 *
 * <p>Every call joins the caller's Spring transaction, or commits at once if there is none. A call
 * that nothing would commit throws. After that commit the timer goes to the {@link DurableHandler}
 * of its name at least once, on one instance at a time, and never before its time. A handler that
 * throws is retried with backoff, and then the timer is parked. None is ever dropped.
 *
 * <p>A name is 1 to 64 letters, digits, dots, dashes and underscores. A key is 1 to 200 characters
 * with no control character. Anything else gets an {@link IllegalArgumentException}.
 */
public interface DurableTimers {
  /**
   * Arms a timer, or gives an existing one a new time and payload and a fresh set of attempts. If
   * its handler is running, that run goes on, and whatever its outcome the timer then fires again
   * as given here. A recurring timer goes on recurring afterwards, and keeps its payload if this
   * gives none.
   *
   * @param dueAt from 1970 to the end of 9998; a past time fires at once
   * @param payload stored as JSON of at most 64 KiB
   */
  void schedule(String name, String key, Instant dueAt, @Nullable Object payload);

  /** The same, due after a delay from now. */
  void schedule(String name, String key, Duration delay, @Nullable Object payload);

  /** The same with no payload. */
  default void schedule(String name, String key, Instant dueAt) {
    schedule(name, key, dueAt, null);
  }

  /** The same, due after a delay from now and with no payload. */
  default void schedule(String name, String key, Duration delay) {
    schedule(name, key, delay, null);
  }

  /**
   * Arms a timer unless there is one, whether waiting, running or parked. Unless the timer is
   * parked, a run starts after this call's commit: if a one-off timer is running, it is armed as
   * given here once that run has succeeded.
   *
   * @return whether there was no timer
   */
  boolean scheduleIfAbsent(String name, String key, Instant dueAt, @Nullable Object payload);

  /** The same, due after a delay from now. */
  boolean scheduleIfAbsent(String name, String key, Duration delay, @Nullable Object payload);

  /** The same with no payload. */
  default boolean scheduleIfAbsent(String name, String key, Instant dueAt) {
    return scheduleIfAbsent(name, key, dueAt, null);
  }

  /** The same, due after a delay from now and with no payload. */
  default boolean scheduleIfAbsent(String name, String key, Duration delay) {
    return scheduleIfAbsent(name, key, delay, null);
  }

  /**
   * Schedules many timers of one name with few statements: all of them, or none. Of two with the
   * same key, the later counts.
   */
  void scheduleAll(String name, Collection<NewTimer> timers);

  /**
   * Makes a timer recur until it is cancelled. Runs never overlap, by default one run makes up for
   * all that were missed, and a run that uses up its attempts does not end the series.
   *
   * <p>It is safe to call at every start-up. A new expression or zone moves the next run, unless
   * that is already due, being retried or parked.
   *
   * @param cron in the syntax of Spring's {@link CronExpression}
   */
  void scheduleRecurring(
      String name, String key, String cron, ZoneId zone, @Nullable Object payload);

  /** The same with no payload. */
  default void scheduleRecurring(String name, String key, String cron, ZoneId zone) {
    scheduleRecurring(name, key, cron, zone, null);
  }

  /**
   * The same at a fixed rate, from 1 ms to 36,500 days. The first run is one period from now, and a
   * new rate never puts off the next.
   */
  void scheduleRecurring(String name, String key, Duration rate, @Nullable Object payload);

  /** The same at a fixed rate and with no payload. */
  default void scheduleRecurring(String name, String key, Duration rate) {
    scheduleRecurring(name, key, rate, null);
  }

  /**
   * Removes a timer, parked or not. If its handler is running, that run goes on but is not retried,
   * and does not recur.
   *
   * @return true if the timer will never run. False if there was none, or if its handler has
   *     started or, barring a crash, is going to
   */
  boolean cancel(String name, String key);

  /** Looks up a timer. One that has been completed or cancelled is not found. */
  Optional<DurableTimer> find(String name, String key);

  /**
   * A page of the timers of a name that are in one state, in the order of due time and then key.
   *
   * @param after the last timer of the page before, or null for the first page
   */
  List<DurableTimer> list(
      String name, DurableTimer.State state, @Nullable DurableTimer after, int limit);

  /** The first {@code limit} keys, in order, of the parked timers of a name. */
  List<String> parked(String name, int limit);

  /** Makes a parked timer due now, with a fresh set of attempts. Returns false if there is none. */
  boolean retry(String name, String key);

  /** Retries all the parked timers of a name, and returns their number. */
  int retryAll(String name);

  /**
   * Runs a timer as soon as a thread is free, even during a pause. A recurring timer then keeps its
   * schedule, and a one-off timer is completed. If the handler is running, one more run follows.
   * Calls that come before a requested run has started share that run.
   *
   * @return false if there is no such timer
   */
  boolean runNow(String name, String key);

  /**
   * Stops new runs of a name on all instances, until {@link #resume} and across restarts. Timers
   * can still be set, and running handlers finish.
   */
  void pause(String name);

  /** Ends a pause, and delivers the timers that came due during it. */
  void resume(String name);

  /** Whether a name is paused. */
  boolean isPaused(String name);

  /**
   * The latest runs of a name on any instance, newest first. By default the history has every run
   * of a recurring timer and every attempt that did not succeed.
   */
  List<DurableRun> history(String name, int limit);

  /** The same for one key. */
  List<DurableRun> history(String name, String key, int limit);

  /**
   * Counts the timers of all instances, but for the schedules of {@link DurableScheduled} methods
   * that this application does not have. This reads the whole table.
   */
  Counts counts();

  /** The same for each name that has a timer, in the order of the names. */
  Map<String, Counts> countsByName();

  /** Whether the database has been found to be supported and to have the table. */
  boolean isSetUp();

  /**
   * How many timers are stored.
   *
   * @param pending all that are not parked, running ones included
   * @param overdue those of them that are due and that no instance has claimed
   */
  record Counts(long pending, long overdue, long parked) {}
}
