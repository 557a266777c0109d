package io.timewheel.spring.durable;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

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
   * as given here.
   *
   * @param dueAt from 1970 to the end of 9998; a past time fires at once
   * @param payload stored as JSON of at most 64 KiB
   */
  void schedule(String name, String key, Instant dueAt, @Nullable Object payload);

  /**
   * Removes a timer, parked or not. If its handler is running, that run goes on but is not retried.
   *
   * @return true if the timer was waiting; false if there was none or it was running
   */
  boolean cancel(String name, String key);

  /** The first {@code limit} keys, in order, of the parked timers of a name. */
  List<String> parked(String name, int limit);

  /** Makes a parked timer due now, with a fresh set of attempts. Returns false if there is none. */
  boolean retry(String name, String key);

  /** Retries all the parked timers of a name, and returns their number. */
  int retryAll(String name);

  /** Counts the timers of all instances. This reads the whole table. */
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
