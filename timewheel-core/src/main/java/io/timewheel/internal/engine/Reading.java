package io.timewheel.internal.engine;

import io.timewheel.internal.wheel.Census;
import io.timewheel.internal.wheel.Wheel;

/** The sum of an engine's stripes, each as it was at one moment. */
public final class Reading {
  private final long nowNanos;
  private final Census census = new Census();
  private final LatenessRecorder.Summary lateness = new LatenessRecorder.Summary();
  private long waiting;
  private long armed;
  private long fired;
  private long cancelled;

  Reading(long nowNanos) {
    this.nowNanos = nowNanos;
  }

  void add(Wheel wheel, long firedThere, LatenessRecorder recorder) {
    waiting += wheel.added() - wheel.removed() - census.count(wheel);
    armed += wheel.added();
    fired += firedThere;
    cancelled += wheel.removed() - firedThere;
    lateness.add(recorder, nowNanos);
  }

  public long nowNanos() {
    return nowNanos;
  }

  public Census census() {
    return census;
  }

  public LatenessRecorder.Summary lateness() {
    return lateness;
  }

  /** The entries that are due or reserved. */
  public long waiting() {
    return waiting;
  }

  public long armed() {
    return armed;
  }

  public long fired() {
    return fired;
  }

  public long cancelled() {
    return cancelled;
  }
}
