package io.timewheel.spring.durable.internal.model;

import java.util.Map;

/** The heartbeats of the instances. Each is a counter, so no clock is compared. */
public interface HeartbeatRows {
  /**
   * A heartbeat. Two equal ones mean that the instance has given no sign of life between them.
   *
   * @param beats 0 if none is stored
   */
  record Beat(String instance, long beats) {}

  /** Stores a heartbeat. */
  void store(Beat beat);

  /** Deletes a heartbeat, unless it has changed. */
  void forget(Beat beat);

  /** The heartbeat that is stored for an instance. */
  Beat of(String instance);

  /** Every instance that has a heartbeat or a claim, with the claims on its timers. */
  Map<Beat, Map<TimerId, Holder>> withClaims();
}
