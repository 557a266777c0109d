package io.timewheel.spring.durable.internal;

import io.timewheel.spring.durable.DurableTimer;

/** Where a stored timer is in its life. The diagram is in {@code docs/durable.md}. */
public enum Status {
  WAITING,

  /** Waiting, after its instances have died so often that it may be the cause. */
  SUSPECT,

  /** Claimed by an instance. */
  RUNNING,

  /** Claimed, and scheduled again since: it waits for the new time when the run is over. */
  MOVED,

  /** Claimed, and cancelled since: it is deleted when the run is over. */
  CANCELLED,

  PARKED;

  /** Whether an instance holds the timer, so that only the end of its run may release it. */
  public boolean isClaimed() {
    return this == RUNNING || this == MOVED || this == CANCELLED;
  }

  DurableTimer.State shownAs() {
    if (this == PARKED) {
      return DurableTimer.State.PARKED;
    }
    return isClaimed() ? DurableTimer.State.RUNNING : DurableTimer.State.WAITING;
  }
}
