package io.timewheel;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** A task scheduled on a {@link WheelTimer}. Thread-safe. */
public interface Timeout {
  /**
   * Removes the timer and lets go of its task at once.
   *
   * @return true if the task will now never run; false if the timer had fired or been cancelled
   */
  boolean cancel();

  /**
   * Makes the timer due after {@code delay} from now instead. Postponing allocates nothing.
   *
   * @return true if it will not fire at its old time; false if it had fired or been cancelled
   */
  boolean reset(long delay, TimeUnit unit);

  /** As {@link #reset(long, TimeUnit)}. */
  default boolean reset(Duration delay) {
    return reset(NANOSECONDS.convert(delay), NANOSECONDS);
  }
}
