package io.timewheel.spring.durable.internal.delivery;

import io.timewheel.spring.durable.internal.model.Claim;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Runs of one name that one thread does in turn. The first runs however late. The others are given
 * back if they have not started soon, so a handler that turns slow keeps no work from other threads
 * and instances.
 */
final class Batch {
  /** How long after its claim a run may still start. */
  static final Duration PATIENCE = Duration.ofMillis(100);

  private final List<Run> runs;
  private final Pace pace;

  Batch(List<Run> runs, Pace pace) {
    this.runs = runs;
    this.pace = pace;
  }

  Claim first() {
    return runs.get(0).claim;
  }

  Duration age() {
    return runs.get(0).age();
  }

  boolean hasSeveral() {
    return runs.size() > 1;
  }

  /** Every run has been delivered or given back when this ends. */
  void run(Consumer<Run> delivery, BooleanSupplier stopping) {
    long start = System.nanoTime();
    int done = 0;
    try {
      for (Run run : runs) {
        if (stopping.getAsBoolean() || (done > 0 && isLate())) {
          break;
        }
        if (run.take()) {
          delivery.accept(run);
          Thread.interrupted(); // One handler's interrupt is not for the next.
          done++;
        }
      }
    } finally {
      runs.forEach(Run::giveBackUnlessStarted);
      pace.record(done, System.nanoTime() - start);
    }
  }

  void giveBackRestIfLate() {
    if (hasSeveral() && isLate() && giveBackRest()) {
      pace.slowDown();
    }
  }

  private boolean isLate() {
    return age().compareTo(PATIENCE) >= 0;
  }

  private boolean giveBackRest() {
    boolean any = false;
    for (Run run : runs.subList(1, runs.size())) {
      any |= run.giveBackUnlessStarted();
    }
    return any;
  }
}
