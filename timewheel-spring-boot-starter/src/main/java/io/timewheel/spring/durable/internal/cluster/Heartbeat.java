package io.timewheel.spring.durable.internal.cluster;

import io.timewheel.spring.durable.internal.model.ClaimStore;
import io.timewheel.spring.durable.internal.model.Outage;
import io.timewheel.spring.durable.internal.model.Rows;
import io.timewheel.spring.durable.internal.model.Timing;
import java.util.function.BooleanSupplier;

/**
 * Shows the other instances that this one is alive, while it holds timers. A heartbeat has a row of
 * its own, so it meets no lock on a timer and changes no row that a handler's transaction reads.
 */
public final class Heartbeat {
  /** Two heartbeats short of the time after which others take over. */
  private static final int MISSED_BEATS_TO_GIVE_UP = 5;

  private final ClaimStore store;
  private final Identity identity;
  private final BooleanSupplier owed;
  private final long giveUpNanos;
  private final Outage outage =
      new Outage("write the heartbeat that keeps other instances from this one's durable timers");

  /** When this instance last stored a heartbeat, or owed none. */
  private volatile long heardAtNanos = System.nanoTime();

  /** {@code owed} says whether the instance has held a timer since it was last asked. */
  public Heartbeat(ClaimStore store, Identity identity, BooleanSupplier owed, Timing timing) {
    this.store = store;
    this.identity = identity;
    this.owed = owed;
    this.giveUpNanos = timing.heartbeat().toNanos() * MISSED_BEATS_TO_GIVE_UP;
  }

  /** Stores a heartbeat if one is owed. */
  public void beat() {
    if (!owed.getAsBoolean() || outage.attempt(() -> store.run(Rows.change(this::write)))) {
      heardAtNanos = System.nanoTime();
    }
  }

  /**
   * Whether others are about to take over, because the pool has no connection for the heartbeat.
   * This never waits for the database.
   */
  public boolean isSilenced() {
    return System.nanoTime() - heardAtNanos >= giveUpNanos && store.isShutOut();
  }

  private void write(Rows rows) {
    rows.heartbeats().store(identity.nextBeat());
  }
}
