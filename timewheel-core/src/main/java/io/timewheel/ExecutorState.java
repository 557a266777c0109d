package io.timewheel;

import static io.timewheel.internal.wheel.Geometry.NEVER;

import io.timewheel.internal.engine.Engine;
import io.timewheel.internal.engine.EngineClock;
import io.timewheel.internal.engine.Entry;
import io.timewheel.internal.engine.KeyEntry;
import io.timewheel.internal.engine.RunState;

/** What all the views of one {@link WheelScheduledExecutor} have in common. */
final class ExecutorState {
  final Engine engine;
  final ExecutorHooks hooks;
  final MissedRuns missedRuns;
  final WallClockWatch wallClocks;

  // The JDK's two shutdown policies.
  volatile boolean periodicAfterShutdown;
  volatile boolean delayedAfterShutdown = true;

  ExecutorState(Engine engine, ExecutorHooks hooks, MissedRuns missedRuns) {
    this.engine = engine;
    this.hooks = hooks;
    this.missedRuns = missedRuns;
    this.wallClocks = new WallClockWatch(engine);
    TaskFailures.prepare();
  }

  /** Read under a stripe's lock, so a shutdown either sees the new run or is seen by it. */
  boolean periodicMayGoOn() {
    return !hasReached(RunState.KEYS_ONLY)
        || (periodicAfterShutdown && !hasReached(RunState.CLOSED));
  }

  boolean hasReached(RunState runState) {
    return engine.lifecycle().hasReached(runState);
  }

  /** Moves to a state of shutdown, or stays in a later one, and cancels what that does not keep. */
  void shutDown(RunState runState) {
    engine.shutDown(runState);
    boolean keepsDelayed = delayedAfterShutdown && !hasReached(RunState.CLOSED);
    // Read after the state has changed, so that every task accepted with no delay counts as due.
    long lastTaskNanos = keepsDelayed ? NEVER : engine.clock().nowNanos();
    long lastKeyNanos = hasReached(RunState.SHUT_DOWN) ? lastTaskNanos : NEVER;
    engine.lifecycle().limitMovesTo(lastKeyNanos);
    engine.evict(
        entry -> {
          if (entry instanceof TaskFuture<?> future && future.isPeriodic()) {
            return !periodicMayGoOn();
          }
          return entry.deadlineNanosUnlocked()
              > (entry instanceof KeyEntry ? lastKeyNanos : lastTaskNanos);
        },
        Entry::abandon);
  }

  void dropKeysDueAfter(long delayNanos) {
    long lastNanos = EngineClock.after(engine.clock().nowNanos(), delayNanos);
    engine.lifecycle().limitMovesTo(lastNanos);
    engine.evict(
        entry -> entry instanceof KeyEntry && entry.deadlineNanosUnlocked() > lastNanos,
        Entry::abandon);
  }
}
