package io.timewheel;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Due entries, each with the deadline at which it came due. The entry's own field may change under
 * its stripe's lock; this copy orders it, and tells later whether it has been moved.
 */
final class Batch implements Consumer<Node> {
  private @Nullable Entry[] entries = new Entry[4];
  private long[] deadlines = new long[4];
  private int head;
  private int end;

  /** Breaks ties between the batches of a {@link ReadyQueue}. */
  long sequence;

  @Override
  public void accept(Node expired) {
    add((Entry) expired, expired.deadline);
  }

  void add(Entry entry, long deadline) {
    if (end == entries.length) {
      long[] grown = Arrays.copyOf(deadlines, end * 2);
      entries = Arrays.copyOf(entries, end * 2);
      deadlines = grown;
    }
    entries[end] = entry;
    deadlines[end++] = deadline;
  }

  int size() {
    return end - head;
  }

  /** Whether an entry can join without breaking the order or making the batch large. */
  boolean takes(long deadline) {
    return head < end && end < 1024 && deadlines[end - 1] <= deadline;
  }

  long firstDeadline() {
    return deadlines[head];
  }

  Entry removeFirst() {
    Entry entry = requireNonNull(entries[head]);
    entries[head++] = null;
    return entry;
  }

  boolean firstIsStale() {
    return isStale(head);
  }

  void purge() {
    int kept = head;
    for (int i = head; i < end; i++) {
      if (!isStale(i)) {
        entries[kept] = entries[i];
        deadlines[kept++] = deadlines[i];
      }
    }
    Arrays.fill(entries, kept, end, null);
    end = kept;
  }

  /**
   * Whether an entry has been cancelled, moved or fired. It needs no lock: the fields were right
   * when the entry came in, and whoever has changed them since has taken the entry over.
   */
  private boolean isStale(int index) {
    Entry entry = requireNonNull(entries[index]);
    return !entry.isDue() || entry.deadline != deadlines[index];
  }

  /** Sorts a new batch by deadline, keeping the order of ties. */
  void sort() {
    int sorted = 1;
    while (sorted < end && deadlines[sorted - 1] <= deadlines[sorted]) {
      sorted++;
    }
    if (sorted >= end) {
      return;
    }
    // The JDK has no stable sort by a primitive key: sort the keys, then look up each entry's rank.
    long[] keys = Arrays.copyOf(deadlines, end);
    Arrays.sort(keys);
    Entry[] ordered = new Entry[end];
    int[] ties = new int[end];
    for (int i = 0; i < end; i++) {
      int rank = firstIndexOf(keys, deadlines[i]);
      ordered[rank + ties[rank]++] = entries[i];
    }
    entries = ordered;
    deadlines = keys;
  }

  private static int firstIndexOf(long[] keys, long key) {
    int low = 0;
    for (int length = keys.length; length > 1; length -= length >>> 1) {
      int half = length >>> 1;
      low += keys[low + half - 1] < key ? half : 0;
    }
    return low;
  }
}
