package io.timewheel.internal.engine;

import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Lets one thread outlast a failure that may pass, above all a heap that is full for a moment.
 * Allocates nothing, since it is needed when nothing can be allocated.
 */
public final class Setbacks {
  private static final long PAUSE_NANOS = 10_000_000;

  /** About half a minute of pauses, not counting the collections between them. */
  private static final int MAX_ATTEMPTS = 3000;

  private Setbacks() {}

  /** Resolves the classes that the other methods use, which would itself need memory later. */
  static void prepare() {
    isWorthRetrying(new OutOfMemoryError(), MAX_ATTEMPTS);
    Thread.currentThread();
    LockSupport.parkNanos(0);
  }

  /** Pauses and returns true if the failure is a lack of memory that has not lasted too long. */
  public static boolean isWorthRetrying(Throwable failure, int attempts) {
    if (!(failure instanceof OutOfMemoryError) || attempts >= MAX_ATTEMPTS) {
      return false;
    }
    pause();
    return true;
  }

  /**
   * Repeats a thread's round of work until it returns false. A round that fails is tried again
   * after a pause, and only the first of several failures in a row is reported.
   */
  public static void repeat(BooleanSupplier round, Failures failures) {
    boolean failing = false;
    while (true) {
      try {
        if (!round.getAsBoolean()) {
          return;
        }
        failing = false;
      } catch (Throwable failure) {
        pause();
        if (!failing) {
          failing = true;
          failures.report(failure);
        }
      }
    }
  }

  private static void pause() {
    nap(PAUSE_NANOS);
  }

  /** Sleeps even if the thread has been interrupted, and keeps the interrupt. */
  static void nap(long nanos) {
    boolean interrupted = Thread.interrupted();
    LockSupport.parkNanos(nanos);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
