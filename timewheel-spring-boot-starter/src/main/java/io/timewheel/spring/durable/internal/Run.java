package io.timewheel.spring.durable.internal;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A claim that this instance holds, from the claim until its outcome is stored. */
final class Run {
  final Claim claim;

  private final long startedAtNanos = System.nanoTime();
  private volatile @Nullable Outcome outcome;
  private volatile boolean claimedAgain;
  private volatile Duration warnedAtAge = Duration.ZERO;

  Run(Claim claim) {
    this.claim = claim;
  }

  void finish(Outcome outcome) {
    this.outcome = outcome;
  }

  /** Null until the handler has returned or thrown. */
  @Nullable Outcome outcome() {
    return outcome != null && claimedAgain ? new Outcome.GivenBack() : outcome;
  }

  /**
   * Notes that this instance, having been taken for dead, has claimed the same timer anew. That
   * claim may be for a later schedule, so it is given back when this run is over.
   */
  void claimedAgain() {
    claimedAgain = true;
  }

  Duration age() {
    return Duration.ofNanos(System.nanoTime() - startedAtNanos);
  }

  /** True once when the run outlasts a limit, and again each time that its age doubles. */
  boolean needsWarning(Duration limit) {
    Duration age = age();
    if (outcome != null
        || age.compareTo(limit) < 0
        || age.compareTo(warnedAtAge.multipliedBy(2)) < 0) {
      return false;
    }
    warnedAtAge = age;
    return true;
  }
}
