package io.timewheel.internal.engine;

import static io.timewheel.internal.wheel.Geometry.NEVER;

/** The {@link RunState} of an engine, and what that state allows. */
public final class Lifecycle {
  private volatile RunState state = RunState.NEW;
  private volatile long lastMoveNanos = NEVER;

  Lifecycle() {}

  public boolean hasReached(RunState other) {
    return state.compareTo(other) >= 0;
  }

  /** Does nothing if the engine is already there or beyond. */
  public synchronized void advanceTo(RunState next) {
    if (!hasReached(next)) {
      state = next;
    }
  }

  /** For a shutdown that waits only for what is due by this time: nothing can be moved past it. */
  public synchronized void limitMovesTo(long deadlineNanos) {
    lastMoveNanos = Math.min(lastMoveNanos, deadlineNanos);
  }

  boolean isNew() {
    return state == RunState.NEW;
  }

  boolean acceptsTasks() {
    return state == RunState.RUNNING;
  }

  boolean acceptsKeys() {
    return !hasReached(RunState.SHUT_DOWN);
  }

  boolean allowsMoveTo(long deadlineNanos) {
    return deadlineNanos <= lastMoveNanos;
  }
}
