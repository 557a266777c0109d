package io.timewheel.spring.durable.internal;

import java.time.Duration;
import java.util.List;
import java.util.function.IntFunction;

/** Polls for work, and runs it on a pool of threads. */
public interface Engine {
  /** Polls now, or as soon as the poll in progress is over. */
  void wake();

  /** Stops polling, and waits a few seconds for work that has yet to end. */
  void stop();

  /** Starts engines. */
  interface Starter {
    /**
     * Starts one.
     *
     * @param work returns at most as many runs as it is asked for. One thread calls it
     * @param pollEvery the longest time between two polls
     */
    Engine start(
        IntFunction<List<Runnable>> work, int threads, Duration pollEvery, OwnThreads ownThreads);
  }
}
