package io.timewheel.internal.worker;

import java.time.Duration;
import java.util.List;

/** What the threads tell a framework, with no lock held. */
public interface RunHooks {
  /**
   * Precedes the run of an entry that is itself a {@link Runnable}. It may block, and the entry can
   * still be cancelled meanwhile.
   */
  void beforeExecute(Runnable entry);

  /** Follows each {@link #beforeExecute} that returned, whether or not the entry ran. */
  void afterExecute(Runnable entry);

  /** Whether {@link #beforeExecute} is holding entries back on purpose. */
  boolean isPaused();

  /** Due entries have waited long for the workers, which are running the named tasks. */
  void backlog(long waiting, Duration longestWait, List<String> running);
}
