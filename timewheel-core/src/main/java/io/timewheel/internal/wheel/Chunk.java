package io.timewheel.internal.wheel;

import org.jspecify.annotations.Nullable;

/** Up to 64 nodes of one bucket, in the order they came. Removing one leaves an empty cell. */
final class Chunk {
  static final int CELL_BITS = 6;
  static final int CAPACITY = 1 << CELL_BITS;
  static final int CELL_MASK = CAPACITY - 1;

  final Bucket bucket;
  final @Nullable Node[] cells;

  /** The position of cell zero. */
  int base;

  /** The cells before this one are empty. */
  int first;

  /** The cells from here on have never been used. */
  int end;

  int live;
  @Nullable Chunk previous;
  @Nullable Chunk next;

  Chunk(Bucket bucket, int capacity) {
    this.bucket = bucket;
    this.cells = new Node[capacity];
  }

  /** A loop of nothing but loads lets the processor wait for all the cache misses at once. */
  void readDeadlines(long[] byCell) {
    for (int cell = first; cell < end; cell++) {
      Node node = cells[cell];
      byCell[cell] = node == null ? 0 : node.deadline;
    }
  }

  /** Appends a node, taking it out of the chunk that holds it, if any. */
  void take(Node node, @Nullable Chunk from) {
    if (from != null) {
      from.cells[node.position & CELL_MASK] = null;
      from.live--;
      from.bucket.size--;
    }
    node.position = base | end;
    cells[end++] = node;
    live++;
    bucket.size++;
  }

  /** Empties the node's cell, and gives the node a position outside all chunks. */
  void release(Node node, int newPosition) {
    cells[node.position & CELL_MASK] = null;
    node.position = newPosition;
    live--;
    bucket.size--;
  }

  /** Takes in the nodes of the chunk before this full-sized one, in order. */
  void absorb(Chunk earlier) {
    int free = CAPACITY;
    for (int cell = end - 1; cell >= -earlier.end; cell--) {
      // The two chunks are read backwards as one, with the earlier one's cells below zero.
      @Nullable Node[] source = cell >= 0 ? cells : earlier.cells;
      int index = cell >= 0 ? cell : cell + earlier.end;
      Node node = source[index];
      if (node != null) {
        source[index] = null;
        cells[--free] = node;
        node.position = base | free;
      }
    }
    first = free;
    live += earlier.live;
    earlier.live = 0;
  }
}
