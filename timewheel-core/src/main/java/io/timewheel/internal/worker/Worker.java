package io.timewheel.internal.worker;

import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** One resident worker of a {@link WorkerPool}. Nothing that is thrown ends it. */
final class Worker implements Runnable, BooleanSupplier {
  private final Engine engine;
  private final WorkerRoster roster;
  private final WorkerRoster.Member member;
  private final Runner runner;

  /** Whether the roster counts on this worker to look for work. A new one is counted on too. */
  private boolean idle = true;

  private boolean dismissed;

  Worker(Engine engine, WorkerRoster roster, WorkerRoster.Member member, Runner runner) {
    this.engine = engine;
    this.roster = roster;
    this.member = member;
    this.runner = runner;
    runner.rechecksQueue = true;
  }

  @Override
  public void run() {
    Retries.repeat(this, engine.failures());
    engine.threads().exited();
  }

  /** Runs one task, or sleeps once. Returns false when the worker is to end. */
  @Override
  public boolean getAsBoolean() {
    if (runner.thread == null) {
      engine.runners().enter(runner);
    }
    if (dismissed) {
      roster.wakeForPendingWork(engine.clock().nowNanos());
      engine.finishIfDone();
      engine.runners().retire(runner);
      return false;
    }
    // A stale interrupt is cleared before the entry is taken, so that one from a shutdown is kept.
    Thread.interrupted();
    if ((runner.entry() != null || !roster.hasSurplus()) && runner.reserve()) {
      if (idle) {
        roster.markBusy(member);
        idle = false;
      }
      roster.beforeTask(runner.nowNanos());
      runner.run();
    } else {
      sleep();
    }
    return true;
  }

  private void sleep() {
    long wakeNanos = roster.markIdle(member, runner.nowNanos());
    idle = true;
    if (wakeNanos < 0) {
      dismissed = true;
      return;
    }
    engine.finishIfDone();
    long nanos = wakeNanos - engine.clock().nowNanos();
    if (nanos > 0 && !member.signalled) {
      LockSupport.parkNanos(this, nanos);
    }
  }
}
