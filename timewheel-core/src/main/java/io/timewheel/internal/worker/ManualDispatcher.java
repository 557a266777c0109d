package io.timewheel.internal.worker;

import static io.timewheel.internal.wheel.Geometry.NEVER;
import static io.timewheel.internal.wheel.Geometry.saturatedAdd;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.timewheel.internal.stripe.DueCursor;

/** Lets a test's own thread do the work of the driver and the workers, a step at a time. */
public final class ManualDispatcher implements Dispatcher {
  /** The time that steps this dispatcher. */
  public interface Owner {
    long nanoTime();

    void attach(ManualDispatcher dispatcher);

    void detach(ManualDispatcher dispatcher);

    void onTaskFailed(Throwable failure);
  }

  private final Engine engine;
  private final Owner owner;
  private final DueCursor cursor;

  /** The owner's time at which the engine's own time began. */
  private final long originNanos;

  @GuardedBy("this")
  private boolean running;

  public ManualDispatcher(Engine engine, Owner owner) {
    this.engine = engine;
    this.owner = owner;
    this.cursor = new DueCursor(engine.stripes());
    this.originNanos = owner.nanoTime() - engine.clock().nowNanos();
  }

  @Override
  public void start() {
    owner.attach(this);
  }

  @Override
  public void onFiled(long deadlineNanos) {}

  @Override
  public void onDue(long nowNanos) {}

  @Override
  public void onTaskFailed(Throwable failure) {
    owner.onTaskFailed(failure);
  }

  @Override
  public boolean runsByItself() {
    return false;
  }

  @Override
  public synchronized boolean stopIfIdle() {
    if (running || !engine.stripes().isEmpty()) {
      return false;
    }
    owner.detach(this);
    return true;
  }

  /** Rings every alarm. Once for each advance is enough, however long the advance is. */
  public void ringAlarms() {
    engine.driver().ringAlarms(NEVER);
  }

  /** A time before which no task is due, on the owner's clock. It may be too early. */
  public long earliestNanos() {
    boolean paused = engine.config().hooks().isPaused() && !engine.hasReached(RunState.KEYS_ONLY);
    return paused ? NEVER : saturatedAdd(engine.stripes().earliestNanos(), originNanos);
  }

  /** Runs the next task on this thread, if it is due by the given time of the owner's. */
  public void runNext(long ownerNanos) {
    if (!cursor.hasDue(ownerNanos - originNanos)) {
      return;
    }
    Runners runners = engine.runners();
    Runner runner = runners.create();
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

  /** Cascades the large slots that the driver would have by now. */
  public void cascade() {
    boolean more = true;
    while (more) {
      more = engine.stripes().cascadeAhead(engine.clock().nowNanos());
    }
  }

  private synchronized void setRunning(boolean value) {
    running = value;
  }
}
