package io.timewheel.internal.dispatch;

import io.timewheel.internal.engine.Engine;
import io.timewheel.internal.engine.Runner;
import io.timewheel.internal.engine.Setbacks;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** One resident worker of a {@link WorkerPool}. Nothing that is thrown ends it. */
final class Worker implements Runnable {
  private final Engine engine;
  private final Roster roster;
  private final Roster.Seat seat;
  private final Runner runner;
  private final BooleanSupplier round = this::round;
  private boolean entered;

  /** Whether the roster counts on this worker to look for work. A new one is counted on too. */
  private boolean listed = true;

  private boolean dismissed;

  Worker(Engine engine, Roster roster, Roster.Seat seat, Runner runner) {
    this.engine = engine;
    this.roster = roster;
    this.seat = seat;
    this.runner = runner;
  }

  @Override
  public void run() {
    Setbacks.repeat(round, engine.failures());
    engine.threads().exited();
  }

  private boolean round() {
    if (!entered) {
      engine.runners().enter(runner);
      entered = true;
    }
    if (dismissed) {
      roster.handOver(engine.clock().nowNanos());
      engine.finishIfDone();
      engine.runners().retire(runner);
      return false;
    }
    // A stale interrupt is cleared before the entry is taken, so that one from a shutdown is kept.
    Thread.interrupted();
    if ((runner.entry() != null || !roster.isCrowded()) && runner.reserve()) {
      if (listed) {
        roster.leaveIdle(seat);
        listed = false;
      }
      roster.goOff(runner.nowNanos());
      runner.run();
    } else {
      rest();
    }
    return true;
  }

  private void rest() {
    long wakeNanos = roster.fallIdle(seat);
    listed = true;
    if (wakeNanos < 0) {
      dismissed = true;
      return;
    }
    engine.finishIfDone();
    long nanos = wakeNanos - engine.clock().nowNanos();
    if (nanos > 0 && !seat.signalled) {
      LockSupport.parkNanos(this, nanos);
    }
  }
}
