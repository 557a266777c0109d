package io.timewheel.internal.worker;

import static io.timewheel.internal.wheel.Geometry.NEVER;

import io.timewheel.internal.stripe.EngineClock;
import io.timewheel.internal.stripe.Stripes;

/**
 * Decides when a thread with nothing to do wakes next. Waking costs as much as running hundreds of
 * trivial tasks, so with many timers pending, a deadline less than a tick away is put off to the
 * end of its tick, and those around it share the wake-up. With few timers, each gets its own.
 */
final class WakeTimes {
  private static final int FEW_TIMERS = 64;

  private final Stripes stripes;
  private final EngineClock clock;
  private volatile boolean urgent;

  WakeTimes(Stripes stripes, EngineClock clock) {
    this.stripes = stripes;
    this.clock = clock;
  }

  /** A task with no delay has been added, so the next wake-up must not be put off. */
  void markUrgent() {
    if (!urgent) {
      urgent = true;
    }
  }

  /** When to wake for the first deadline. It uses up the urgency, so the caller must act on it. */
  long plan(long nowNanos) {
    if (urgent) {
      urgent = false;
      return stripes.earliestNanos();
    }
    return wakeFor(stripes.earliestNanos(), nowNanos);
  }

  /** A guess at the wake-up after the one at the given time. A wrong one only costs a signal. */
  long after(long wakeNanos) {
    return wakeNanos == NEVER ? NEVER : wakeFor(stripes.guessDeadlineAfter(wakeNanos), wakeNanos);
  }

  /** A thread that sleeps until {@code wakeNanos} must be signalled for a deadline before this. */
  long signalBefore(long wakeNanos) {
    return wakeNanos != NEVER && hasManyTimers()
        ? Math.max(1, wakeNanos - clock.tickNanos() + 1)
        : wakeNanos;
  }

  private long wakeFor(long deadlineNanos, long nowNanos) {
    boolean shared = deadlineNanos - nowNanos < clock.tickNanos() && hasManyTimers();
    return shared ? clock.endOf(clock.tickOf(deadlineNanos)) : deadlineNanos;
  }

  private boolean hasManyTimers() {
    return stripes.limit().pending() > FEW_TIMERS;
  }
}
