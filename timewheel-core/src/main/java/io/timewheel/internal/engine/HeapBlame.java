package io.timewheel.internal.engine;

import org.jspecify.annotations.Nullable;

/**
 * Tells a heap that timers have filled from one that a cache has. For many timers the {@link
 * HeapGrowth} can be enough. Where it leaves doubt, {@link TaskSamples} decide. Not thread-safe.
 */
final class HeapBlame {
  private final Heap heap;
  private final HeapGrowth growth = new HeapGrowth();
  private final TaskSamples samples = new TaskSamples();

  HeapBlame(Heap heap) {
    this.heap = heap;
  }

  void observe(long pending, long usedBytes) {
    growth.observe(pending, usedBytes, heap.maxBytes(), heap.nanoTime());
  }

  boolean isDueToTimers(long pending, long liveBytes) {
    long max = heap.maxBytes();
    long taskBytes = samples.largeTaskBytes();
    return ((pending >= HeapGrowth.FEW || samples.mayBeLarge())
            && growth.keptStep(pending, liveBytes, max))
        || (taskBytes > 0 && growth.roseByEnoughOf(taskBytes, pending, liveBytes, max));
  }

  /** The size of the large tasks that have been seen, or zero. */
  long largeTaskBytes() {
    return samples.largeTaskBytes();
  }

  /** Weighs a task that is being accepted, if that could decide the matter. Returns whether so. */
  boolean sample(@Nullable Object task, @Nullable Object value, long pending, long usedBytes) {
    long max = heap.maxBytes();
    long nowNanos = heap.nanoTime();
    boolean rising = usedBytes >= max / 2 && growth.roseByEnoughOf(max, pending, usedBytes, max);
    samples.age(rising, nowNanos);
    return rising
        && !(pending >= HeapGrowth.FEW && growth.keptStep(pending, usedBytes, max))
        && samples.take(task, value, max, nowNanos);
  }
}
