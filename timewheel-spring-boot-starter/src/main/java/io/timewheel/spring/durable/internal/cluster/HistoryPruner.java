package io.timewheel.spring.durable.internal.cluster;

import io.timewheel.spring.durable.internal.model.Rows;
import io.timewheel.spring.durable.internal.model.TimerStore;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;

/** Deletes the runs that are too old or too many, in small steps and apart from delivery. */
public final class HistoryPruner {
  /** For each name, besides the last run of each recurring timer. */
  static final int MOST_RUNS = 10_000;

  private static final int RUNS_IN_A_STEP = 1_000;

  /** Longer than any instance can be paused and then go on with a handler. */
  private static final Duration RECEIPT_RETENTION = Duration.ofDays(30);

  private final TimerStore store;
  private final Duration retention;
  private final InstantSource clock;
  private final BooleanSupplier stopping;
  private final Set<String> grown = ConcurrentHashMap.newKeySet();

  /** It leaves off when {@code stopping} turns true. */
  public HistoryPruner(
      TimerStore store, Duration retention, InstantSource clock, BooleanSupplier stopping) {
    this.store = store;
    this.retention = retention;
    this.clock = clock;
    this.stopping = stopping;
  }

  /** Notes that this instance adds a run of a name. */
  public void noteRun(String name) {
    grown.add(name);
  }

  /** Prunes the names that this instance has added runs of. */
  public void pruneGrown() {
    for (String name : List.copyOf(grown)) {
      grown.remove(name);
      prune(name);
    }
  }

  /** Prunes every name, whoever handles it, and the receipts. */
  public void pruneAll() {
    store.read(rows -> rows.runs().names()).forEach(this::prune);
    store.onCallersThread(
        Rows.change(
            rows -> rows.receipts().deleteBefore(clock.instant().minus(RECEIPT_RETENTION))));
  }

  private void prune(String name) {
    Instant oldest = clock.instant().minus(retention);
    long upTo = store.read(rows -> rows.runs().newestBeyond(name, MOST_RUNS));
    long from = 0;
    while (!stopping.getAsBoolean()) {
      long after = from;
      List<Long> expired =
          store.read(rows -> rows.runs().expired(name, after, upTo, oldest, RUNS_IN_A_STEP));
      if (expired.isEmpty()) {
        return;
      }
      store.onCallersThread(Rows.change(rows -> rows.runs().delete(expired)));
      from = expired.get(expired.size() - 1);
    }
  }
}
