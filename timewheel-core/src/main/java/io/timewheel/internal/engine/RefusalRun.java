package io.timewheel.internal.engine;

/**
 * Says whether refusing timers helps. An application that puts an entry in a map, and has a timer
 * remove it, may keep the entry for good if the timer is refused. Each refusal then takes the place
 * of a timer, so their number falls while the heap stays full. Not thread-safe.
 */
final class RefusalRun {
  /** The most timers at a refusal, or zero if half of them have gone since. */
  private long mostPending;

  private long count;

  void add(long pending) {
    mostPending = Math.max(mostPending, pending);
    count++;
  }

  void observe(long pending) {
    if (pending < mostPending / 2) {
      mostPending = 0;
      count = 0;
    }
  }

  /** Asked of a heap that is full. Had very many left their data, it would have run out. */
  boolean seemToLeaveDataBehind(long pending) {
    return pending < mostPending - mostPending / 32 && count < mostPending / 4;
  }
}
