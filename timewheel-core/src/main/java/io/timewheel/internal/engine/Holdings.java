package io.timewheel.internal.engine;

import static io.timewheel.internal.engine.HeapProfile.LEVELS;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * Estimates what the pending timers hold, from the tasks that were weighed and whose timers are
 * still pending. It shows a flood that their number does not: larger tasks in the place of smaller
 * ones. Not thread-safe.
 */
final class Holdings {
  /** A task is weighed so many times for each heap's worth that the application allocates. */
  private static final int SAMPLES = 128;

  /** One timer is followed for each such part of the heap that tasks bring. */
  private static final int PARTS = 512;

  /** The timer stands for others that came with it. */
  private record Followed(BooleanSupplier isPending, long bytes) {}

  private final Heap heap;
  private final List<Followed> followed = new ArrayList<>();

  /** Since the bytes last fell by more than sampling explains. */
  private final HeapProfile climb = new HeapProfile();

  private long bytes;

  /** When timers were first refused for them, if the heap has stayed full since. Otherwise zero. */
  private long bytesAtRefusal;

  /** What tasks have brought since the last timer that is followed. */
  private long unfollowedBytes;

  /** Allocated lately, and not put down to a task. A service that has long been there is not. */
  private long unclaimedBytes;

  private long timersSinceSample;
  private long allocatedSinceSample;

  /** When the timers that are over were last looked for. */
  private long lastPending;

  private long lastUsedBytes;

  Holdings(Heap heap) {
    this.heap = heap;
  }

  long bytes() {
    return bytes;
  }

  /** Counts new timers, and all that was allocated as they came. */
  void count(long timers, long allocatedBytes) {
    timersSinceSample += timers;
    allocatedSinceSample += allocatedBytes;
    unclaimedBytes = Math.min(heap.maxBytes() / 16, unclaimedBytes + allocatedBytes);
  }

  boolean wantsSample() {
    return allocatedSinceSample >= heap.maxBytes() / SAMPLES;
  }

  /** Takes the timers since the last sample to be like this one, as far as allocation allows. */
  void addSample(long taskBytes, BooleanSupplier isPending) {
    long max = heap.maxBytes();
    double seemingBytes = (double) taskBytes * Math.max(1, timersSinceSample);
    long newBytes = (long) Math.min(seemingBytes, (double) unclaimedBytes);
    unclaimedBytes -= newBytes;
    unfollowedBytes += newBytes;
    timersSinceSample = 0;
    allocatedSinceSample = 0;
    if (unfollowedBytes >= max / PARTS) {
      dropThoseThatAreOver();
      if (isCredible()) {
        followed.add(new Followed(isPending, unfollowedBytes));
        bytes += unfollowedBytes;
      }
      unfollowedBytes = 0;
    }
  }

  void observe(long pending, long usedBytes) {
    if (Math.abs(usedBytes - lastUsedBytes) >= heap.maxBytes() / SAMPLES
        || Math.abs(pending - lastPending) > lastPending / SAMPLES) {
      lastPending = pending;
      lastUsedBytes = usedBytes;
      dropThoseThatAreOver();
    }
    if (climb.most() - bytes > climb.most() / 4) {
      climb.clear();
    }
    climb.add(bytes, HeapProfile.levelOf(usedBytes, heap.maxBytes()));
    if (usedBytes < heap.maxBytes() / 4 * 3 || bytes < bytesAtRefusal / 4) {
      bytesAtRefusal = 0;
    }
  }

  /** They stop rising once timers are refused, which must not end the refusals. */
  void noteRefusal(long liveBytes) {
    if (!filledTheHeap() && roseWith(liveBytes)) {
      bytesAtRefusal = bytes;
    }
  }

  boolean filledTheHeap() {
    return bytesAtRefusal > 0;
  }

  /** Whether they have risen by a 32nd of the heap or more, and by half of its last growth. */
  boolean roseWith(long liveBytes) {
    long max = heap.maxBytes();
    if (bytes < max / 32 || !isCredible()) {
      return false;
    }
    int top = HeapProfile.levelOf(liveBytes, max);
    for (int span = 2; span <= top; span += 2) {
      if (climb.roseSteadily(bytes, Math.max(max / 32, max / LEVELS * span / 2), top, span, 2)) {
        return true;
      }
    }
    return false;
  }

  /** If not, tasks share what they seemed to hold for themselves. */
  private boolean isCredible() {
    return bytes < 2 * heap.maxBytes();
  }

  /** With no lambda, which could not be linked again if that failed on a full heap. */
  private void dropThoseThatAreOver() {
    int kept = 0;
    long keptBytes = 0;
    for (int i = 0; i < followed.size(); i++) {
      Followed timer = followed.get(i);
      if (timer.isPending().getAsBoolean()) {
        Collections.swap(followed, kept++, i);
        keptBytes += timer.bytes();
      }
    }
    while (followed.size() > kept) {
      followed.remove(followed.size() - 1);
    }
    bytes = keptBytes;
  }
}
