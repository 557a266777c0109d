package io.timewheel.spring.durable.internal.cluster;

import java.util.HashMap;
import java.util.Map;

/**
 * Counts in how many looks in a row each thing has been seen unchanged. Unlike a time, that needs
 * no trust in another host's clock, and stands still while this instance is paused.
 */
final class Sightings<T> {
  private Map<T, Integer> before = new HashMap<>();
  private Map<T, Integer> now = new HashMap<>();

  /** Forgets whatever the last look did not see. */
  void nextLook() {
    before = now;
    now = new HashMap<>();
  }

  /** Notes that this look sees a thing, and returns its count. */
  int count(T thing) {
    int times = before.getOrDefault(thing, 0) + 1;
    now.put(thing, times);
    return times;
  }

  /** Makes the next look count from one. */
  void forget() {
    now.clear();
  }
}
