package io.timewheel.spring.durable.internal.model;

import io.timewheel.ManualTime;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.DoubleSupplier;

/**
 * The clock and the intervals of delivery. A bean of this type replaces the default.
 *
 * @param clock decides when timers are due, and has no say in which instances are alive. Its zone
 *     is for schedules that name none
 * @param jitter gives numbers from 0 to 1 that spread retries
 * @param heartbeat how often an instance that runs handlers shows that it is alive
 * @param look how often the store is read for timers that were set elsewhere
 * @param longRun after how long a running handler is named in a warning, and a suspect is no longer
 *     given its name to itself. Also how often the history is pruned
 */
public record Timing(
    Clock clock, DoubleSupplier jitter, Duration heartbeat, Duration look, Duration longRun) {
  /** What applications get. */
  public static Timing standard() {
    return new Timing(
        Clock.system(ZoneId.systemDefault()),
        () -> ThreadLocalRandom.current().nextDouble(),
        Duration.ofSeconds(2),
        Duration.ofSeconds(1),
        Duration.ofMinutes(1));
  }

  /** On a test's clock, and with no jitter, so that the test knows when a retry is due. */
  public Timing following(ManualTime time) {
    return new Timing(time.clock(), () -> 0, heartbeat, look, longRun);
  }

  /** After how long with no instance that confirms it a stored job counts as no longer declared. */
  public Duration undeclaredAfter() {
    return watch().multipliedBy(20);
  }

  /** How often other instances' heartbeats are read. */
  public Duration watch() {
    return heartbeat.multipliedBy(3).dividedBy(2);
  }
}
