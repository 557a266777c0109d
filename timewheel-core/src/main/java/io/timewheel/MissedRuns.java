package io.timewheel;

/** What a fixed-rate task does about runs that it missed, say during a long pause. */
public enum MissedRuns {
  /** Makes up every one, back to back, as the JDK and Spring do. */
  CATCH_UP,

  /** Runs once for all of them, and then keeps to its original times. */
  COALESCE
}
