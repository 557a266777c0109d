package io.timewheel.internal.engine;

import static io.timewheel.internal.engine.HeapGrowth.DOZENS;
import static io.timewheel.internal.engine.HeapGrowth.FEW;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.function.BooleanSupplier;

/**
 * Says how many more timers the heap can take. A count cannot do that, since a task may hold any
 * amount of data. Not thread-safe.
 *
 * <p>The {@link HeapEstimate} errs on the high side, so it never refuses a timer by itself: a full
 * collection first confirms it, as the JDK's does before it refuses a direct buffer, and soft
 * references are made to give way. Nor is a timer refused when, by the {@link HeapBlame}, something
 * else has filled the heap.
 */
final class HeapGuard {
  /** Room is given as if the next tasks were this large, whatever those before have been. */
  private static final long LARGE_TASK_BYTES = 64 << 10;

  /** With so many new timers, one look can halve what each is thought to allocate. */
  private static final long TIMERS_TO_HALVE = 16;

  private static final long MIN_REST_NANOS = SECONDS.toNanos(1);

  /** After a collection has found the heap full, none is asked for in so many times as long. */
  private static final int REST_FACTOR = 50;

  private final Heap heap;
  private final Callers callers;
  private final int stripes;
  private final HeapEstimate estimate;
  private final HeapCapacity capacity;
  private final Holdings holdings;
  private final HeapBlame blame;
  private final HeapTrough trough = new HeapTrough();

  /** Whether, by the last estimate, it is the timers that have been filling the heap. */
  private boolean suspected;

  /** Whether the last attempt to confirm the estimate gave a figure with no garbage in it. */
  private boolean confirmed;

  /** How many timers there were when a collection last found the heap full; otherwise zero. */
  private long fullAtPending;

  private long restUntilNanos;

  /** The end of the rest after the last collection that found the heap full. */
  private long fullUntilNanos;

  /** Whether that collection came during the rest before it. */
  private boolean restWasCutShort;

  private boolean refusing;
  private boolean wantsSample;

  /** If not, a task is weighed only now and then, for the {@link Holdings}. */
  private boolean blameWantsSamples;

  private long lastAdded;
  private long lastUsedBytes;

  /**
   * All that was allocated lately for each new timer, garbage included. Going by this shrinks the
   * credit only where a look at the heap is cheap beside that allocation.
   */
  private long allocatedEach = 1;

  HeapGuard(Heap heap, Callers callers, int stripes) {
    this.heap = heap;
    this.callers = callers;
    this.stripes = stripes;
    this.estimate = new HeapEstimate(heap);
    this.capacity = new HeapCapacity(heap);
    this.holdings = new Holdings(heap);
    this.blame = new HeapBlame(heap, holdings);
    this.fullUntilNanos = heap.nanoTime();
  }

  /**
   * How many timers one stripe may add before asking again. Zero refuses them, unless it {@link
   * #wantsSample}.
   *
   * @param added how many there have ever been, with each series counted once
   * @param mayWeigh false if the task that it is for has been offered for weighing before
   */
  long credit(long pending, long added, boolean mayWeigh) {
    long used = heap.usedBytes();
    long allocated = (used - lastUsedBytes) / Math.max(1, added - lastAdded);
    // Callers may all have made their tasks before the first came, so a few timers show little.
    long forgotten =
        allocatedEach * Math.min(added - lastAdded, TIMERS_TO_HALVE) / TIMERS_TO_HALVE / 2;
    allocatedEach = Math.max(allocatedEach - forgotten, allocated + 1);
    if (pending >= DOZENS || suspected) {
      long timers = added - lastAdded;
      // A collection has hidden what they allocated.
      holdings.count(timers, used < lastUsedBytes ? timers * allocatedEach : used - lastUsedBytes);
    }
    observe(pending, used);
    // The number may at most double unseen, once it is large enough to matter.
    long room = Math.min(room(pending, used), Math.max(FEW, pending));
    if (refusing && !suspected) {
      blame.endRefusals(pending);
      callers.forget();
    }
    refusing = room == 0;
    boolean crowded = callers.queueing() > 0;
    if (mayWeigh && room > 0) {
      blameWantsSamples = blame.wantsSample(pending, used, allocatedEach, crowded);
    }
    wantsSample = mayWeigh && room > 0 && (blameWantsSamples || holdings.wantsSample());
    if (wantsSample) {
      room = 0; // The weight may decide.
    } else if (!mayWeigh) {
      room = Math.min(1, room); // So that the next task can be weighed too.
    }
    lastAdded = added;
    lastUsedBytes = heap.usedBytes();
    return (room + stripes - 1) / stripes;
  }

  /** Whether the task that the last credit was for must be weighed first. */
  boolean wantsSample() {
    return wantsSample;
  }

  /** Whether the tasks of other callers must be weighed too, and not just one now and then. */
  boolean wantsEveryTask() {
    return wantsSample && blameWantsSamples;
  }

  void addSample(TaskScale.Weight weight, BooleanSupplier isPending, long pending) {
    holdings.addSample(weight.bytes(), isPending);
    if (!blameWantsSamples) {
      return;
    }
    if (!blame.hasSeenLargeTasks()) {
      callers.forget();
    }
    blame.addSample(weight, pending);
    long believedBytes = Math.min(weight.bytes(), heap.maxBytes());
    callers.addWeight(believedBytes);
    if (blame.isLarge(weight.bytes())) {
      callers.addLargeTask(pending);
      allocatedEach = Math.max(allocatedEach, believedBytes);
    }
  }

  /** Whether its credit goes to the next timer. Not if that may be far larger. */
  boolean refundsCancelledTimer(long pending) {
    boolean couldFillTheHeap =
        (pending >= DOZENS || suspected) && lastUsedBytes >= heap.maxBytes() / 2;
    return !expectsLargeTasks() && !(couldFillTheHeap && blame.isLarge(allocatedEach));
  }

  private boolean expectsLargeTasks() {
    return suspected && blame.largeTaskBytes() > 0;
  }

  boolean hasRoomFor(long bytes, long pending) {
    long used = heap.usedBytes();
    observe(pending, used);
    return areFewAndBlameless(pending, used) || spareBytes(bytes, pending, used) > 0;
  }

  private long room(long pending, long used) {
    if (areFewAndBlameless(pending, used)) {
      estimate.forget();
      trough.forget();
      capacity.dropCushion();
      // Should the tasks be large, their number must be seen several times as the heap fills.
      return heap.maxBytes() / 8 / allocatedEach + 1;
    }

    long spare = spareBytes(0, pending, used);
    if (spare <= 0) {
      return 0;
    }
    long bytesEach = Math.max(Math.max(LARGE_TASK_BYTES, allocatedEach), estimate.bytesPerTimer());
    long byCeiling = (spare + HeapCapacity.MIN_RESERVE_BYTES / 2) / bytesEach;
    long byCushion = capacity.safeStepBytes(estimate.liveBytes(allocatedEach)) / allocatedEach;
    return Math.min(byCeiling, byCushion) + 1;
  }

  /** Kept free on top of the reserve, since callers make their tasks before they are refused. */
  private long nextTasksBytes() {
    long each = Callers.roomFor(blame.largeTaskBytes());
    long ofOne = Math.min(heap.maxBytes() / 8, 2 * each);
    return needsRoomForCallers()
        ? Math.max(ofOne, Math.min(heap.maxBytes() / 32, 8 * each))
        : ofOne;
  }

  /** Room is kept for tasks that are still being made, unless those in the queue have taken it. */
  private boolean needsRoomForCallers() {
    return callers.areSeveral()
        && callers.queuedBytes(blame.largeTaskBytes()) < heap.maxBytes() / 16;
  }

  /** The usual case, in which the collector's figures are not even read. */
  private boolean areFewAndBlameless(long pending, long usedBytes) {
    return pending < FEW && !suspected && !blame.isDueToTimers(pending, usedBytes);
  }

  /** Positive unless the timers are to be refused. */
  private long spareBytes(long wantedBytes, long pending, long usedBytes) {
    estimate.update(pending, holdings.bytes(), usedBytes);
    // A cushion costs little, so it goes by the worst case: the new timers hold all they allocated.
    long worst = expectsLargeTasks() ? usedBytes : estimate.liveBytes(allocatedEach);
    long nowNanos = heap.nanoTime();
    trough.observe(pending, usedBytes, toleranceBytes(), nowNanos);
    boolean worstCounts = needsTheWorstCase() && !trough.holds(nowNanos);
    long live = worstCounts ? worst : estimate.liveBytes(0);
    suspected = blame.isDueToTimers(pending, live) || blame.isDueToTimers(pending, worst);
    fitReserve(pending, live);
    if (!suspected) {
      capacity.dropCushion();
    } else if (capacity.watch(worst)) {
      live = afterCollection(pending);
      fullAtPending = 0;
      trough.forget();
    }
    if (!blame.isDueToTimers(pending, live)) {
      return Math.max(1, leftBytes(live, wantedBytes));
    }
    live = Math.min(live, liveBytesByTrough(pending));
    long taskBytes = blame.largeTaskBytes();
    long spare = leftBytes(live, wantedBytes) - callers.othersBytes(taskBytes);
    if (spare <= 0 && !isResting()) {
      long counted = callers.queueing();
      live = confirm(wantedBytes, pending);
      spare = leftBytes(live, wantedBytes);
      if (taskBytes > 0) {
        callers.foundSpare(spare, taskBytes, counted, pending);
      }
    }
    boolean full =
        spare <= 0 && confirmed && blame.isDueToTimers(pending, estimate.collectedBytes());
    if (full) {
      holdings.noteRefusal(estimate.collectedBytes());
    }
    return full ? 0 : Math.max(1, spare);
  }

  /** The collector's figures may be full of garbage again, so only new timers count as growth. */
  private long liveBytesByTrough(long pending) {
    long nowNanos = heap.nanoTime();
    if (capacity.goesWithoutCushion()) {
      // Nothing else would catch any other growth now.
      boolean firm = trough.holdsFirmly(blame.largeTaskBytes(), nowNanos);
      return firm ? trough.plusNewTimers(pending, trough.meanBytes()) : Long.MAX_VALUE;
    }
    long bytesEach = Math.max(allocatedEach, estimate.bytesPerTimer());
    return trough.holds(nowNanos) ? trough.plusNewTimers(pending, bytesEach) : Long.MAX_VALUE;
  }

  private void fitReserve(long pending, long liveBytes) {
    if (suspected && pending < FEW && !blame.isEvident(pending, liveBytes)) {
      capacity.reserveOnlyFor(Callers.roomFor(liveBytes / Math.max(1, pending)));
    } else if (expectsLargeTasks() && needsRoomForCallers()) {
      capacity.reserveWidely();
    } else {
      capacity.reserveBeside(pending);
    }
  }

  /**
   * With no cushion, nothing but the estimate stands between a flood and the end of the heap. And
   * it goes by the number of timers, which misses large ones that take the place of small ones.
   */
  private boolean needsTheWorstCase() {
    return capacity.goesWithoutCushion() || expectsLargeTasks();
  }

  private boolean isResting() {
    return fullAtPending > 0 && heap.nanoTime() - restUntilNanos < 0;
  }

  /** Returns the live bytes, as exactly as the JVM lets them be known. */
  private long confirm(long wantedBytes, long pending) {
    long startNanos = heap.nanoTime();
    capacity.dropCushion();
    confirmed = heap.collect();
    long live = afterCollection(pending);
    if (!confirmed && heap.collectsOnRequest()) {
      // Native code is holding up the collector. An allocation could fail now, with padding left.
      return live;
    }
    if ((!confirmed || isAsGoodAsFull(live, wantedBytes)) && blame.isDueToTimers(pending, live)) {
      confirmed = capacity.fill(Math.max(wantedBytes, nextTasksBytes()), confirmed);
      live = afterCollection(pending);
    }
    long endNanos = heap.nanoTime();
    boolean full = isAsGoodAsFull(live, wantedBytes);
    fullAtPending = full ? pending : 0;
    restUntilNanos = endNanos + Math.max(MIN_REST_NANOS, REST_FACTOR * (endNanos - startNanos));
    trough.add(pending, live, toleranceBytes(), restUntilNanos);
    if (full) {
      trough.forget();
      restWasCutShort = startNanos - fullUntilNanos < 0;
      fullUntilNanos = restUntilNanos;
    }
    return live;
  }

  /** Collecting again for the last few bytes would cost far more than they are worth. */
  private boolean isAsGoodAsFull(long liveBytes, long wantedBytes) {
    return leftBytes(liveBytes, wantedBytes) < capacity.reserveBytes() / 8;
  }

  private long leftBytes(long liveBytes, long wantedBytes) {
    return capacity.ceilingBytes() - liveBytes - Math.max(wantedBytes, nextTasksBytes());
  }

  /** What collections leave differs by this much in a heap that is not growing. */
  private long toleranceBytes() {
    return capacity.reserveBytes() * 3 / 4;
  }

  private long afterCollection(long pending) {
    observe(pending, heap.usedBytes());
    long live = estimate.afterFullCollection(pending, holdings.bytes());
    fitReserve(pending, live); // Callers have queued meanwhile.
    return live;
  }

  private void observe(long pending, long usedBytes) {
    holdings.observe(pending, usedBytes);
    blame.observe(pending, usedBytes);
    // Timers that have gone are garbage until the next collection, and may have been small. Only a
    // collection can tell, and one is worth asking for again once many have gone or come, but not
    // twice running.
    if (Math.abs(pending - fullAtPending) >= fullAtPending / 8 && !restWasCutShort) {
      fullAtPending = 0;
    }
  }
}
