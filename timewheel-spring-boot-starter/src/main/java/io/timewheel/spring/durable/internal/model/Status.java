package io.timewheel.spring.durable.internal.model;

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

  /**
   * Cancelled while it was claimed: it is deleted when the run is over. If it was given back
   * unstarted, it waits in this status for that one run.
   */
  CANCELLED,

  PARKED;

  /** What applications see. */
  public DurableTimer.State shownAs() {
    if (this == PARKED) {
      return DurableTimer.State.PARKED;
    }
    return this == WAITING || this == SUSPECT
        ? DurableTimer.State.WAITING
        : DurableTimer.State.RUNNING;
  }
}
