package io.timewheel.spring.durable;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at a timer that has ended, from {@link DurableTimers#history}.
 *
 * @param dueAt the time that the timer was set for, which is the same in every attempt
 * @param duration for a run that a crash cut off, the time until another instance noticed
 * @param instance the instance that ran it: its host's name and a few random characters
 * @param attempt 1 for the first. An interrupted attempt is repeated under the same number
 * @param error the class and message of the failure, cut to 1,000 characters. Null for a success
 */
public record DurableRun(
    String name,
    String key,
    Instant dueAt,
    Instant started,
    Duration duration,
    String instance,
    int attempt,
    Outcome outcome,
    @Nullable String error) {

  /** How a run ended. */
  public enum Outcome {
    /** The handler returned, and its transaction, if any, was committed. */
    SUCCEEDED,
    /** The handler threw, or its transaction could not be committed. */
    FAILED,
    /** The handler was interrupted at the timeout of its name. */
    TIMED_OUT,
    /** Its instance crashed, shut down or lost the database. No attempt was used up. */
    INTERRUPTED
  }
}
