package io.timewheel.internal.worker;

import io.timewheel.internal.stats.Failures;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Lets the engine's threads and series outlast a heap that is full for a while. */
public final class Retries {
  private static final long PAUSE_NANOS = 10_000_000;

  /** About half a minute of pauses, not counting the collections between them. */
  private static final int MAX_ATTEMPTS = 3000;

  private Retries() {}

  /** Pauses and returns true if the failure is a lack of memory that has not lasted too long. */
  public static boolean pauseIfOutOfMemory(Throwable failure, int attempts) {
    if (!(failure instanceof OutOfMemoryError) || attempts >= MAX_ATTEMPTS) {
      return false;
    }
    LockSupport.parkNanos(PAUSE_NANOS);
    return true;
  }

  /**
   * Repeats a thread's round of work until it returns false. A round that fails is tried again
   * after a pause, and only the first of several failures in a row is reported.
   */
  static void repeat(BooleanSupplier round, Failures failures) {
    boolean failing = false;
    while (true) {
      try {
        if (!round.getAsBoolean()) {
          return;
        }
        failing = false;
      } catch (Throwable failure) {
        LockSupport.parkNanos(PAUSE_NANOS);
        if (!failing) {
          failing = true;
          failures.report(failure);
        }
      }
    }
  }

  /** Resolves the classes that the other methods use, which cannot be done in a full heap. */
  static void loadClasses() {
    pauseIfOutOfMemory(new OutOfMemoryError(), MAX_ATTEMPTS);
    LockSupport.parkNanos(0);
  }
}
