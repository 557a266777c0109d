package io.timewheel;

import java.time.Duration;
import java.util.List;

/**
 * Some of the timers in one slot, in order of due time. They need not be the slot's earliest.
 *
 * @param pending how many the slot holds in all
 */
public record TimerSample(long pending, List<Timer> timers) {
  /**
   * One timer.
   *
   * @param name its keyed group or its task's class; never a key or a {@code toString()}
   */
  public record Timer(String name, Duration dueIn) {}
}
