package io.timewheel.spring.durable.internal.model;

import io.timewheel.spring.durable.DurableRun;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The history. Its rows are numbered in the order in which they were added. */
public interface RunRows {
  /** Adds runs, in this order. */
  void add(List<DurableRun> runs);

  /**
   * The runs of a name, or of one of its keys, that were added last. The latest start comes first.
   */
  List<DurableRun> latest(String name, @Nullable String key, int limit);

  /** The names that have runs. */
  List<String> names();

  /** The number of the newest run of a name that is not among its latest {@code kept}, or 0. */
  long newestBeyond(String name, int kept);

  /**
   * The numbers, in order, of a name's next runs after {@code from} that are numbered up to {@code
   * upTo} or started before a time. The last run of a recurring timer is never among them.
   */
  List<Long> expired(String name, long from, long upTo, Instant startedBefore, int limit);

  /** Deletes runs by their numbers. */
  void delete(List<Long> numbers);
}
