package io.timewheel.spring.durable.internal.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What the cluster knows about a name.
 *
 * @param seenAt when a live instance last confirmed its schedule. Kept only for a declared job, and
 *     for a name that skips missed runs
 * @param missedUntil the end of its last pause, or of the last time that no instance handled it
 */
public record NameState(boolean paused, @Nullable Instant seenAt, @Nullable Instant missedUntil) {
  /** For a name that has no row. */
  public static final NameState PLAIN = new NameState(false, null, null);

  /** The latest due time that may be claimed. A pause lets only requested runs through. */
  public Instant claimableUntil(Instant now) {
    return paused ? DueTimes.AT_ONCE : now;
  }

  /** Whether a run came due while nobody could make it. A time from a wrong clock is ignored. */
  public boolean missed(Instant dueAt, Instant now) {
    return missedUntil != null
        && dueAt.isBefore(missedUntil)
        && missedUntil.isBefore(now.plus(DueTimes.CLOCK_SKEW));
  }

  /** Whether an instance has confirmed the schedule since a time. */
  public boolean seenSince(Instant time) {
    return seenAt != null && !seenAt.isBefore(time);
  }
}
