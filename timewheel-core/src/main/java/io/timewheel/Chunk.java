package io.timewheel;

import org.jspecify.annotations.Nullable;

/** Up to 64 nodes of one bucket, in the order they came. Removing one leaves an empty cell. */
final class Chunk {
  static final int CELL_BITS = 6;
  static final int CAPACITY = 1 << CELL_BITS;

  final Bucket bucket;
  final @Nullable Node[] cells;

  /** The position of cell zero. */
  int base;

  /** The cells from here on have never been used. */
  int end;

  int live;
  @Nullable Chunk previous;
  @Nullable Chunk next;

  Chunk(Bucket bucket, int capacity) {
    this.bucket = bucket;
    this.cells = new Node[capacity];
  }

  static int cellOf(int position) {
    return position & (CAPACITY - 1);
  }

  void put(int cell, Node node) {
    cells[cell] = node;
    node.position = base | cell;
  }

  /** Takes in the nodes of the chunk before this full-sized one, keeping their order. */
  void absorb(Chunk earlier) {
    pack(earlier, pack(this, CAPACITY));
    live += earlier.live;
  }

  private int pack(Chunk source, int below) {
    int free = below;
    for (int cell = source.end - 1; cell >= 0; cell--) {
      Node node = source.cells[cell];
      if (node != null) {
        source.cells[cell] = null;
        put(--free, node);
      }
    }
    return free;
  }
}
