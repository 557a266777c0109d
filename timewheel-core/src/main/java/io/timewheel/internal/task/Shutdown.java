package io.timewheel.internal.task;

import static io.timewheel.internal.wheel.Geometry.NEVER;

import io.timewheel.internal.stripe.EngineClock;
import io.timewheel.internal.stripe.Entry;
import io.timewheel.internal.stripe.KeyEntry;
import io.timewheel.internal.worker.Engine;
import io.timewheel.internal.worker.RunState;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.function.Consumer;

/** Which tasks and keys outlast the shutdown of an executor, by the two policies of the JDK's. */
public final class Shutdown {
  private final Engine engine;
  private volatile boolean keepsPeriodic;
  private volatile boolean keepsDelayed = true;

  public Shutdown(Engine engine) {
    this.engine = engine;
  }

  public boolean keepsPeriodic() {
    return keepsPeriodic;
  }

  public boolean keepsDelayed() {
    return keepsDelayed;
  }

  public void setKeepsPeriodic(boolean value) {
    keepsPeriodic = value;
    cancelWhatIsNotKept();
  }

  public void setKeepsDelayed(boolean value) {
    keepsDelayed = value;
    cancelWhatIsNotKept();
  }

  public boolean hasBegun() {
    return engine.hasReached(RunState.KEYS_ONLY);
  }

  /** Moves to a state of shutdown, or stays in a later one, and cancels what that does not keep. */
  public void advanceTo(RunState state) {
    engine.advanceTo(state);
    cancelWhatIsNotKept();
  }

  public void dropKeysDueAfter(long delayNanos) {
    long lastNanos = EngineClock.after(engine.clock().nowNanos(), delayNanos);
    engine.limitMovesTo(lastNanos);
    engine.evict(
        entry -> entry instanceof KeyEntry && entry.deadlineNanosUnlocked() > lastNanos,
        Entry::onEvicted);
  }

  /** Closes the engine and empties it. Keys are dropped, and the other entries handed over. */
  public void evictAll(Consumer<Entry> tasks) {
    engine.advanceTo(RunState.CLOSED);
    engine.evict(
        entry -> true,
        entry -> {
          if (entry instanceof KeyEntry) {
            entry.onEvicted();
          } else {
            tasks.accept(entry);
          }
        });
  }

  /** Read under a stripe's lock, so a shutdown either sees the new run or is seen by it. */
  boolean periodicMayGoOn() {
    return !hasBegun() || (keepsPeriodic && !engine.hasReached(RunState.CLOSED));
  }

  private void cancelWhatIsNotKept() {
    if (!hasBegun()) {
      return;
    }
    boolean keepsAll = keepsDelayed && !engine.hasReached(RunState.CLOSED);
    // Read after the state has changed, so that every task accepted with no delay counts as due.
    long lastTaskNanos = keepsAll ? NEVER : engine.clock().nowNanos();
    long lastKeyNanos = engine.hasReached(RunState.SHUT_DOWN) ? lastTaskNanos : NEVER;
    engine.limitMovesTo(lastKeyNanos);
    engine.evict(
        entry -> {
          if (entry instanceof RunnableScheduledFuture<?> future && future.isPeriodic()) {
            return !periodicMayGoOn();
          }
          return entry.deadlineNanosUnlocked()
              > (entry instanceof KeyEntry ? lastKeyNanos : lastTaskNanos);
        },
        Entry::onEvicted);
  }
}
