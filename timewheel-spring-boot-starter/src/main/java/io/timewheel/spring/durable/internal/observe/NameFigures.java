package io.timewheel.spring.durable.internal.observe;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The timers of one name. The counts that may be null need the whole table, and are null while it
 * has not been counted.
 *
 * @param pending those that are not parked
 * @param waiting those that are neither parked nor running
 * @param retrying those that are not parked, and whose last attempt failed
 * @param runningSince with {@code instance}, of a run that is stuck, or else of the oldest
 * @param error the class of the last error of one that is retrying or parked
 */
public record NameFigures(
    String name,
    boolean paused,
    @Nullable DurableProblem problem,
    @Nullable Long pending,
    @Nullable Long waiting,
    @Nullable Long retrying,
    long running,
    long overdue,
    long parked,
    @Nullable Instant runningSince,
    @Nullable String instance,
    @Nullable String error,
    @Nullable Instant nextAttempt) {}
