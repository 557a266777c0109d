package io.timewheel.internal.stats;

import io.timewheel.internal.wheel.SlotCounts;
import io.timewheel.internal.wheel.Wheel;

/** The figures of an engine's wheels, added up. Each wheel is read at one moment. */
public final class WheelStats {
  private final long nowNanos;
  private final SlotCounts slots = new SlotCounts();
  private final LatenessRecorder.Summary lateness = new LatenessRecorder.Summary();
  private long waiting;
  private long scheduled;
  private long fired;
  private long cancelled;

  public WheelStats(long nowNanos) {
    this.nowNanos = nowNanos;
  }

  /**
   * Adds a wheel, of whose removed entries {@code firedThere} fired and the rest were cancelled.
   */
  public void add(Wheel wheel, long firedThere, LatenessRecorder recorder) {
    waiting += wheel.size() - slots.add(wheel, nowNanos);
    scheduled += wheel.added();
    fired += firedThere;
    cancelled += wheel.removed() - firedThere;
    lateness.add(recorder, nowNanos);
  }

  public long nowNanos() {
    return nowNanos;
  }

  public SlotCounts slots() {
    return slots;
  }

  public LatenessRecorder.Summary lateness() {
    return lateness;
  }

  /** The entries that have left their slots and wait for a worker. */
  public long waiting() {
    return waiting;
  }

  public long scheduled() {
    return scheduled;
  }

  public long fired() {
    return fired;
  }

  public long cancelled() {
    return cancelled;
  }
}
