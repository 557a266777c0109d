package io.timewheel.internal.dispatch;

import static io.timewheel.internal.wheel.Geometry.NEVER;
import static io.timewheel.internal.wheel.Geometry.saturatedAdd;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.timewheel.internal.engine.Dispatcher;
import io.timewheel.internal.engine.Engine;
import io.timewheel.internal.engine.RunState;
import io.timewheel.internal.engine.Runner;
import io.timewheel.internal.engine.Runners;
import io.timewheel.internal.engine.Stripes;

/**
 * Lets a test's own thread stand in for the driver and the workers. It expires a tick as soon as
 * that is the next one, whatever the time, so that each task can be run at its exact deadline.
 */
public final class ManualDispatcher implements Dispatcher {
  /** The time that steps this dispatcher. */
  public interface Owner {
    long nanoTime();

    void attach(ManualDispatcher dispatcher);

    void detach(ManualDispatcher dispatcher);

    void taskFailed(Throwable failure);
  }

  private final Engine engine;
  private final Stripes stripes;
  private final Owner owner;

  /** The owner's time at which the engine's own time began. */
  private final long originNanos;

  @GuardedBy("this")
  private boolean running;

  public ManualDispatcher(Engine engine, Owner owner) {
    this.engine = engine;
    this.stripes = engine.stripes();
    this.owner = owner;
    this.originNanos = owner.nanoTime() - engine.clock().nowNanos();
  }

  @Override
  public void start() {
    owner.attach(this);
  }

  @Override
  public void filed(long deadlineNanos) {}

  @Override
  public void due(long nowNanos) {}

  @Override
  public void taskFailed(Throwable failure) {
    owner.taskFailed(failure);
  }

  @Override
  public boolean runsByItself() {
    return false;
  }

  @Override
  public synchronized boolean stopIfIdle() {
    if (running || !stripes.isEmpty()) {
      return false;
    }
    owner.detach(this);
    return true;
  }

  /** Rings every alarm. Once for each advance is enough, however long the advance is. */
  public void doChores() {
    engine.driver().ringAlarms(NEVER);
  }

  /** The owner's time of the next task if that is by {@code limitNanos}, and else a later one. */
  public long nextDueNanos(long limitNanos) {
    if (engine.config().hooks().isPaused() && !engine.lifecycle().hasReached(RunState.KEYS_ONLY)) {
      return NEVER;
    }
    while (true) {
      long filedNanos = stripes.filedFromNanos();
      long dueNanos = stripes.firstDueNanos();
      if (filedNanos > Math.min(limitNanos - originNanos, dueNanos)) {
        return saturatedAdd(dueNanos, originNanos);
      }
      stripes.expire(engine.clock().tickOf(filedNanos));
    }
  }

  /** Runs the next task on this thread, if it is due. */
  public void runNext() {
    Runners runners = engine.runners();
    Runner runner = runners.create(Runner.Habit.LEAVES);
    boolean interrupted = Thread.interrupted();
    setRunning(true);
    try {
      runners.enter(runner);
      if (runner.reserve()) {
        runner.run();
      }
    } finally {
      runners.retire(runner);
      setRunning(false);
      Thread.interrupted(); // A task that cancels itself interrupts its worker, not the test.
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
    engine.finishIfDone();
  }

  /** Called when time has stopped: files again what was expired ahead of it. */
  public void settle() {
    stripes.settleAt(engine.clock().nowNanos());
  }

  private synchronized void setRunning(boolean value) {
    running = value;
  }
}
