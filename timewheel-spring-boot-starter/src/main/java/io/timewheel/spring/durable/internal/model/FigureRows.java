package io.timewheel.spring.durable.internal.model;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What monitoring reads. No result has a key or a payload, and none grows with the timers. */
public interface FigureRows {
  /**
   * The timers of a name that one instance has claimed at one time.
   *
   * @param since null for a claim from before stored format 3
   * @param recurring whether any of them recurs
   */
  record Claimed(
      String name, String instance, @Nullable Instant since, long count, boolean recurring) {}

  /**
   * The stored timers of a name.
   *
   * @param pending those that are not parked
   * @param waiting those that are neither parked nor claimed
   * @param retrying those that are not parked, and whose last attempt failed
   * @param nextAttempt the earliest time of those that wait after a failure
   * @param lastError the {@link ErrorText} of one that is retrying, or else of one that is parked
   */
  record Stored(
      long pending,
      long waiting,
      long retrying,
      @Nullable Instant nextAttempt,
      @Nullable String lastError) {
    /** For a name that has no timer. */
    public static final Stored NONE = new Stored(0, 0, 0, null, null);
  }

  /** How many runs the history holds, and how many of them failed or timed out. */
  record RunCounts(long runs, long failures) {
    /** For a job that has no run. */
    public static final RunCounts NONE = new RunCounts(0, 0);
  }

  /** Every claim, from an index. */
  List<Claimed> claimed();

  /** The number of parked timers of each name that has any, from an index. */
  Map<String, Long> parked();

  /** The same for the timers of some names that were due by a time, and still wait. */
  Map<String, Long> dueBy(Instant time, List<String> names);

  /** The longest successful run of a name in the history, or zero. */
  Duration longestSuccess(String name);

  /** Every name that has a timer. This reads the whole table. */
  Map<String, Stored> stored();

  /** The history of each {@code DurableScheduled} job. This reads all of their runs. */
  Map<String, RunCounts> runsOfJobs();
}
