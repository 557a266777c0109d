package io.timewheel.spring.durable.internal;

import java.time.Duration;
import java.time.InstantSource;

/**
 * The clock and the intervals of delivery. A bean of this type replaces the default.
 *
 * @param clock decides when timers are due, and has no say in which instances are alive
 * @param heartbeat how often an instance that runs handlers shows that it is alive
 * @param look how often the store is read for timers that were set elsewhere
 * @param longRun after how long a running handler is named in a warning
 * @param shutdownWait how long running handlers get before they are interrupted
 */
public record Timing(
    InstantSource clock,
    Duration heartbeat,
    Duration look,
    Duration longRun,
    Duration shutdownWait) {
  /** What applications get. */
  public static final Timing DEFAULT =
      new Timing(
          InstantSource.system(),
          Duration.ofSeconds(2),
          Duration.ofSeconds(1),
          Duration.ofMinutes(1),
          Duration.ofSeconds(10));

  /** How often other instances' heartbeats are read. */
  Duration watch() {
    return heartbeat.multipliedBy(3).dividedBy(2);
  }
}
