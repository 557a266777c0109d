package io.timewheel;

/** What all the views of one {@link WheelScheduledExecutor} have in common. */
final class ExecutorState {
  final Engine engine;
  final MissedRuns missedRuns;
  final WallClockWatch wallClocks;
  volatile boolean periodicAfterShutdown;
  volatile boolean delayedAfterShutdown = true;

  /** Set when nothing more is to start, whatever the two policies say. */
  volatile boolean stopped;

  ExecutorState(Engine engine, MissedRuns missedRuns) {
    this.engine = engine;
    this.missedRuns = missedRuns;
    this.wallClocks = new WallClockWatch(engine);
  }

  /** Read under a stripe's lock, so a shutdown either sees the new run or is seen by it. */
  boolean seriesMayGoOn() {
    return !engine.isShutdown() || (periodicAfterShutdown && !stopped);
  }

  /** Shuts down, or applies changed policies to an executor that already is. */
  void shutdown(boolean keepDelayed) {
    engine.shutdown();
    engine.frozen |= !keepDelayed;
    // Read last, so that every task accepted with no delay counts as due.
    long now = engine.now();
    engine.evict(
        entry -> entry.isPeriodic() ? !seriesMayGoOn() : !keepDelayed && entry.deadline > now,
        (entry, task) -> entry.abandoned());
  }
}
