package io.timewheel.spring.durable.internal.cluster;

import io.timewheel.spring.durable.internal.model.ClaimStore;
import io.timewheel.spring.durable.internal.model.Outage;

/** The chores that can wait a minute. Calls must not overlap. */
public final class Upkeep implements Runnable {
  /** Names that this instance adds no runs to are pruned about once an hour. */
  private static final int CALLS_FOR_FULL_PRUNING = 60;

  private final ClaimStore store;
  private final HistoryPruner history;
  private final ClockRepair clocks;
  private final Outage repairing = new Outage("check the times of the recurring durable timers");
  private final Outage pruning = new Outage("prune the history of the durable timers");
  private long calls;

  /** Only keeps its arguments. */
  public Upkeep(ClaimStore store, HistoryPruner history, ClockRepair clocks) {
    this.store = store;
    this.history = history;
    this.clocks = clocks;
  }

  @Override
  public void run() {
    repairing.attempt(() -> store.inTransaction(rows -> clocks.repair(rows, rows.databaseTime())));
    pruning.attempt(
        calls++ % CALLS_FOR_FULL_PRUNING == 0 ? history::pruneAll : history::pruneGrown);
  }
}
