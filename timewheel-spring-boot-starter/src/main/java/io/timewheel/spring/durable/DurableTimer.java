package io.timewheel.spring.durable;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A stored timer, as it was when it was looked up.
 *
 * @param dueAt when it is next due. For a parked timer, when it last failed
 * @param attempts how many attempts have failed
 * @param lastError the class and message of the latest failure, cut to 1,000 characters. Null if
 *     there has been none since it was scheduled or last succeeded
 * @param runningSince when it was claimed. Null unless it is running
 * @param runningOn the instance that has claimed it, as {@link DurableRun#instance} names it. Null
 *     unless it is running
 */
public record DurableTimer(
    String name,
    String key,
    Instant dueAt,
    State state,
    int attempts,
    @Nullable String lastError,
    boolean recurring,
    @Nullable Instant runningSince,
    @Nullable String runningOn) {
  /** A timer that is not running. */
  public DurableTimer(
      String name,
      String key,
      Instant dueAt,
      State state,
      int attempts,
      @Nullable String lastError,
      boolean recurring) {
    this(name, key, dueAt, state, attempts, lastError, recurring, null, null);
  }

  /** What a timer is doing. */
  public enum State {
    /** For its time, for a retry, or for an instance to claim it. */
    WAITING,
    /** Claimed by an instance. */
    RUNNING,
    /** Kept, but not run until it is retried or scheduled again. */
    PARKED
  }
}
