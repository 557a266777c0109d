package io.timewheel.spring.durable.internal.observe;

import org.jspecify.annotations.Nullable;

/** Why a durable job or the timers of a name need attention, the gravest first. */
public enum DurableProblem {
  /** A run has taken too long. */
  STUCK,
  /** The last attempt of a timer failed, or a timer is parked. */
  FAILING,
  /** A timer has been due for more than five seconds, and its name is not paused. */
  OVERDUE,
  /** No live instance declares the job, so it does not run. */
  UNDECLARED;

  static @Nullable DurableProblem of(Activity.OfName name, boolean failing) {
    if (name.stuck()) {
      return STUCK;
    }
    if (failing) {
      return FAILING;
    }
    return name.overdue() > 0 ? OVERDUE : null;
  }
}
