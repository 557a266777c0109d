package io.timewheel;

/** Monotonic time, in the manner of {@link System#nanoTime()}. See also {@link ManualTime}. */
@FunctionalInterface
public interface TimeSource {
  /** Nanoseconds since an arbitrary origin. The value may wrap around but must never go back. */
  long nanoTime();
}
