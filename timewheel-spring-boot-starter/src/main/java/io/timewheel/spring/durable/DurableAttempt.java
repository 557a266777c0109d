package io.timewheel.spring.durable;

import java.time.Instant;

/**
 * One delivery of a timer. A {@link DurableHandler} or {@link DurableScheduled} method can take it
 * as its last parameter.
 *
 * @param number 1 for the first attempt. One that a crash or a shutdown cut short is not counted
 * @param maxAttempts how many the timer's name allows
 * @param dueAt the time that the timer was set for, which is the same in every attempt
 */
public record DurableAttempt(int number, int maxAttempts, Instant dueAt) {
  /** Whether a failure now uses up the attempts. */
  public boolean isLast() {
    return number >= maxAttempts;
  }
}
