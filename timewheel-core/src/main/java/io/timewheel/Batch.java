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
  private static final int DIGIT_BITS = 7;
  private static final int DIGIT_MASK = (1 << DIGIT_BITS) - 1;

  private @Nullable Entry[] entries;
  private long[] deadlines;
  private int head;
  private int end;

  /** Breaks ties between the batches of a {@link ReadyQueue}. */
  long sequence;

  Batch() {
    this(4);
  }

  Batch(int capacity) {
    entries = new Entry[capacity];
    deadlines = new long[capacity];
  }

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

  /**
   * Sorts a new batch by deadline, keeping the order of ties. The deadlines of one tick differ in
   * few bits, so a radix sort needs few passes, and it has no branch to mispredict.
   */
  void sort() {
    long min = Geometry.NEVER;
    long max = 0;
    boolean sorted = true;
    for (int i = 0; i < end; i++) {
      sorted &= deadlines[i] >= max;
      min = Math.min(min, deadlines[i]);
      max = Math.max(max, deadlines[i]);
    }
    if (sorted) {
      return;
    }
    int[] order = new int[end];
    int[] spare = new int[end];
    Arrays.setAll(order, i -> i);
    for (int shift = 0;
        shift < Long.SIZE - Long.numberOfLeadingZeros(max - min);
        shift += DIGIT_BITS) {
      int[] before = order;
      order = sortByDigit(before, spare, min, shift);
      spare = before;
    }
    Entry[] sortedEntries = new Entry[end];
    long[] sortedDeadlines = new long[end];
    for (int i = 0; i < end; i++) {
      sortedEntries[i] = entries[order[i]];
      sortedDeadlines[i] = deadlines[order[i]];
    }
    entries = sortedEntries;
    deadlines = sortedDeadlines;
  }

  private int[] sortByDigit(int[] from, int[] to, long min, int shift) {
    int[] starts = new int[DIGIT_MASK + 2];
    for (int i = 0; i < end; i++) {
      starts[digit(deadlines[i] - min, shift) + 1]++;
    }
    for (int digit = 1; digit <= DIGIT_MASK; digit++) {
      starts[digit] += starts[digit - 1];
    }
    for (int index : from) {
      to[starts[digit(deadlines[index] - min, shift)]++] = index;
    }
    return to;
  }

  private static int digit(long value, int shift) {
    return (int) (value >>> shift) & DIGIT_MASK;
  }
}
