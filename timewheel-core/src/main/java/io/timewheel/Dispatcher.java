package io.timewheel;

/** Gets due entries to the thread that runs them, in deadline order. Thread-safe. */
interface Dispatcher {
  /** Starts whatever threads the engine needs before its first timer. */
  void start();

  /** Takes, from the driver, a sorted batch that is not empty. */
  void submit(Batch batch);

  void submit(Entry entry, long deadline);

  /** Whether {@link #serve} has something to do. */
  default boolean needsDriver() {
    return false;
  }

  /** Does the dispatcher's share of the work on the driver thread. */
  default void serve() {}

  /** Told of every task that throws, whoever handles it. */
  default void taskFailed(Throwable failure) {}

  /** Stops for good if nothing runs and the engine holds nothing. Returns whether it stopped. */
  boolean stopIfIdle();
}
