package io.timewheel.internal.engine;

/**
 * Tells a heap that timers have filled from one that a cache has. For many timers the {@link
 * HeapGrowth} can be enough, unless they are seen to be light. Where it leaves doubt, they are
 * blamed only if the {@link TaskSamples} show that they are large, or that they may be. The {@link
 * Holdings} speak for a number that does not rise. Not thread-safe.
 */
final class HeapBlame {
  private final Heap heap;
  private final HeapGrowth growth = new HeapGrowth();
  private final TaskSamples samples;

  private final Holdings holdings;

  HeapBlame(Heap heap, Holdings holdings) {
    this.heap = heap;
    this.holdings = holdings;
    this.samples = new TaskSamples(heap);
  }

  void observe(long pending, long usedBytes) {
    growth.observe(pending, usedBytes, heap.maxBytes(), heap.nanoTime());
    samples.observe(usedBytes);
  }

  boolean isDueToTimers(long pending, long liveBytes) {
    return isEvident(pending, liveBytes)
        || (!samples.areKnownToBeLight(pending)
            && samples.unreadOnesCameUpTo(liveBytes)
            && growth.roseBeyondChance(pending, liveBytes, heap.maxBytes()));
  }

  /** Whether they are blamed for their number or their weight, not just for what they may hide. */
  boolean isEvident(long pending, long liveBytes) {
    long max = heap.maxBytes();
    long taskBytes = samples.largeTaskBytes();
    return (!samples.areKnownToBeLight(pending) && growth.keptStep(pending, liveBytes, max))
        || (taskBytes > 0
            && samples.largeOnesCameUpTo(liveBytes)
            && growth.roseByEnoughOf(taskBytes, pending, liveBytes, max))
        || holdings.filledTheHeap()
        || holdMoreAndMore(pending, liveBytes);
  }

  private boolean holdMoreAndMore(long pending, long liveBytes) {
    return pending >= HeapGrowth.DOZENS && !samples.mayBeShared() && holdings.roseWith(liveBytes);
  }

  /** If nearly all have gone and the heap is no emptier, they must not be blamed for it again. */
  void endRefusals(long pending) {
    growth.forgetIfNearlyAllHaveGone(pending);
  }

  /** The size of the large tasks that have been seen, or zero. */
  long largeTaskBytes() {
    return samples.largeTaskBytes();
  }

  /**
   * Whether the weight of the next task could decide the matter, or show that it is large.
   *
   * @param allocatedEach all that was allocated lately for each new timer
   * @param crowded whether other callers are waiting, each with a task
   */
  boolean wantsSample(long pending, long usedBytes, long allocatedEach, boolean crowded) {
    long max = heap.maxBytes();
    // Their tasks are in the heap already, which can hide the rise of so few until it is full.
    boolean mayBeHuge = crowded && pending < HeapGrowth.DOZENS && allocatedEach >= max / 128;
    boolean rising =
        usedBytes >= max / 2 && (mayBeHuge || growth.roseAtAll(pending, usedBytes, max));
    boolean mayBeLarger =
        usedBytes >= max / 2
            && samples.isLarge(allocatedEach)
            && (holdings.filledTheHeap() || holdings.roseWith(usedBytes));
    samples.age(rising || mayBeLarger);
    boolean couldDecide =
        rising
            && (samples.wouldAllBeLight(0, pending)
                || samples.isLarge(allocatedEach)
                || !growth.keptStep(pending, usedBytes, max));
    return (couldDecide || mayBeLarger) && samples.allowAnother();
  }

  boolean hasSeenLargeTasks() {
    return samples.includeLargeOnes();
  }

  boolean isLarge(long taskBytes) {
    return samples.isLarge(taskBytes);
  }

  void addSample(TaskScale.Weight weight, long pending) {
    samples.add(weight, pending);
  }
}
