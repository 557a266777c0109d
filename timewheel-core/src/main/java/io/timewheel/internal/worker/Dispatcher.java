package io.timewheel.internal.worker;

import static io.timewheel.internal.wheel.Geometry.NEVER;

/** Gets due entries to the threads that run them. Thread-safe. */
public interface Dispatcher {
  /** Starts the driver, and whatever else the engine needs before its first entry. */
  void start();

  /** An entry has been filed, and some thread must be awake for it. */
  void onFiled(long deadlineNanos);

  /** An entry with no delay has been added. */
  void onDue(long nowNanos);

  /** Told of every task that throws, whoever handles it. */
  default void onTaskFailed(Throwable failure) {}

  /** Does the dispatcher's share of a round on the driver thread. */
  default void serve(long nowNanos) {}

  /** When {@link #serve} is next needed. Called by the driver just before it sleeps. */
  default long nextServiceNanos() {
    return NEVER;
  }

  /**
   * Stops for good if nothing runs and the engine holds nothing. Returns whether it has stopped.
   */
  boolean stopIfIdle();

  /** Changes the most entries that run at once. */
  default void resize(int maxWorkers) {}

  /** The number of worker threads that exist. */
  default int workerCount() {
    return 0;
  }

  /** The most that have existed at once. */
  default int largestWorkerCount() {
    return 0;
  }

  default void interruptWorkers() {}

  /** False if due entries run only when the caller makes them, so waiting for them is futile. */
  default boolean runsByItself() {
    return true;
  }
}
