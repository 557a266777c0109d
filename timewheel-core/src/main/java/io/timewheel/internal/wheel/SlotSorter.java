package io.timewheel.internal.wheel;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Sorts up to 1,024 nodes of an expiring slot on their way into the {@link DueQueue}, which is
 * right for any order of arrival but fastest for a sorted one. The working memory is bounded and
 * reused, however many nodes the slot holds.
 */
final class SlotSorter {
  static final int MAX_CHUNKS = 16;

  private static final int INDEX_BITS = 10;
  private static final long MAX_OFFSET = 1L << 40;
  private static final int DIGIT_BITS = 7;
  private static final int DIGIT_MASK = (1 << DIGIT_BITS) - 1;
  private static final int FEW = 40;

  private final @Nullable Chunk[] chunks = new Chunk[MAX_CHUNKS];
  private final long[] deadlines = new long[Chunk.CAPACITY];
  private final int[] starts = new int[DIGIT_MASK + 2];

  /** For each node: its deadline less the slot's earliest, above its chunk's index and its cell. */
  private long[] keys = new long[8];

  private long[] spare = new long[8];

  @SuppressWarnings("UnusedVariable") // Written so that the reads behind it are made.
  private boolean lastPrefetch;

  /**
   * Moves the first chunks of a slot to the queue, but for nodes due after {@code lastDeadline}.
   */
  void expire(Bucket slot, long lastDeadline, DueQueue due) {
    int size = gather(slot, lastDeadline);
    sort(size);
    for (int i = 0; i < size; i++) {
      int index = (int) keys[i];
      Chunk chunk = requireNonNull(chunks[index >>> Chunk.CELL_BITS & (MAX_CHUNKS - 1)]);
      Node node = requireNonNull(chunk.cells[index & Chunk.CELL_MASK]);
      due.roomFor(node.deadline).take(node, chunk);
    }
    for (int i = 0; i < MAX_CHUNKS && chunks[i] != null; i++) {
      chunks[i] = null;
    }
  }

  private int gather(Bucket slot, long lastDeadline) {
    int most = Math.min(slot.size, MAX_CHUNKS * Chunk.CAPACITY);
    if (most > keys.length) {
      spare = new long[Integer.highestOneBit(most - 1) * 2];
      keys = new long[spare.length];
    }
    int size = 0;
    Chunk chunk = slot.head;
    for (int index = 0; index < MAX_CHUNKS && chunk != null; index++, chunk = chunk.next) {
      chunks[index] = chunk;
      chunk.readDeadlines(deadlines);
      prefetch(chunk);
      for (int cell = chunk.first; cell < chunk.end; cell++) {
        long deadline = deadlines[cell];
        if (chunk.cells[cell] != null && deadline <= lastDeadline) {
          long offset = Math.min(deadline - slot.earliest, MAX_OFFSET);
          keys[size++] = offset << INDEX_BITS | (long) index << Chunk.CELL_BITS | cell;
        }
      }
    }
    return size;
  }

  /** Tasks that are read together miss the cache together, and not one by one as they are run. */
  private void prefetch(Chunk chunk) {
    boolean read = false;
    for (int cell = chunk.first; cell < chunk.end; cell++) {
      Node node = chunk.cells[cell];
      read |= node != null && node.prefetch();
    }
    lastPrefetch = read;
  }

  /** A tick's deadlines differ in few bits, so a radix sort needs few passes, and no branches. */
  private void sort(int size) {
    boolean sorted = true;
    long bits = 0;
    for (int i = 0; i < size; i++) {
      sorted &= i == 0 || keys[i - 1] < keys[i];
      bits |= keys[i];
    }
    if (sorted) {
      return;
    }
    if (size <= FEW) {
      Arrays.sort(keys, 0, size);
      return;
    }
    for (int shift = INDEX_BITS; bits >>> shift != 0; shift += DIGIT_BITS) {
      sortByDigit(size, shift);
    }
  }

  private void sortByDigit(int size, int shift) {
    long[] from = keys;
    long[] to = spare;
    Arrays.fill(starts, 0);
    for (int i = 0; i < size; i++) {
      starts[((int) (from[i] >>> shift) & DIGIT_MASK) + 1]++;
    }
    for (int digit = 1; digit <= DIGIT_MASK; digit++) {
      starts[digit] += starts[digit - 1];
    }
    for (int i = 0; i < size; i++) {
      to[starts[(int) (from[i] >>> shift) & DIGIT_MASK]++] = from[i];
    }
    keys = to;
    spare = from;
  }
}
