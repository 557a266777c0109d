package io.timewheel;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The nodes of one slot, first in first out, as a doubly linked list of {@link Chunk}s.
 *
 * <p>Removal writes a null and touches no other node. To bound the room that empty cells waste, two
 * sparse neighbours are merged. The tail is left alone while it still takes new nodes, so that each
 * merge is paid for by the additions and removals before it.
 */
final class Bucket {
  /** In place of a level: the bucket for nodes whose time has come. */
  static final int DUE = -1;

  static final int SPARSE = Chunk.CAPACITY / 4;
  private static final int FIRST_CAPACITY = 8;

  private final ChunkTable table;
  final int level;

  /** The first tick of the slot. Meaningful while the bucket holds a node. */
  long start;

  int size;
  @Nullable Chunk head;
  @Nullable Chunk tail;

  Bucket(ChunkTable table, int level) {
    this.table = table;
    this.level = level;
  }

  void append(Node node) {
    Chunk chunk = tail;
    if (chunk == null || chunk.end == chunk.cells.length) {
      chunk = extend();
    }
    chunk.put(chunk.end++, node);
    chunk.live++;
    size++;
  }

  void remove(Chunk chunk, int cell) {
    clear(chunk, cell);
    if (chunk.live <= SPARSE && chunk.live > 0) {
      mergeAround(chunk);
    }
  }

  /** Empties a cell without moving any other node, for a caller that is walking the chunk. */
  void clear(Chunk chunk, int cell) {
    chunk.cells[cell] = null;
    size--;
    if (--chunk.live == 0) {
      unlink(chunk);
    }
  }

  /** Shows the first {@code limit} nodes to an action that must not change the bucket. */
  void peek(int limit, Consumer<Node> action) {
    int left = limit;
    for (Chunk chunk = head; chunk != null && left > 0; chunk = chunk.next) {
      for (int cell = 0; cell < chunk.end && left > 0; cell++) {
        Node node = chunk.cells[cell];
        if (node != null) {
          action.accept(node);
          left--;
        }
      }
    }
  }

  private Chunk extend() {
    Chunk full = tail;
    Chunk chunk = new Chunk(this, full == null ? FIRST_CAPACITY : Chunk.CAPACITY);
    chunk.base = table.register(chunk) | (level == DUE ? Integer.MIN_VALUE : 0);
    tail = chunk;
    if (full == null) {
      head = chunk;
    } else {
      chunk.previous = full;
      full.next = chunk;
      if (full.live <= SPARSE) {
        mergeAround(full);
      }
    }
    return chunk;
  }

  private void mergeAround(Chunk sparse) {
    Chunk previous = sparse.previous;
    Chunk next = sparse.next;
    if (next == null) {
      return;
    }
    if (previous != null && previous.live <= SPARSE) {
      sparse.absorb(previous);
      unlink(previous);
    } else if (next != tail && next.live <= SPARSE) {
      next.absorb(sparse);
      unlink(sparse);
    }
  }

  private void unlink(Chunk chunk) {
    Chunk previous = chunk.previous;
    Chunk next = chunk.next;
    if (previous == null) {
      head = next;
    } else {
      previous.next = next;
    }
    if (next == null) {
      tail = previous;
    } else {
      next.previous = previous;
    }
    // A dead chunk in the old generation must not keep younger ones alive.
    chunk.previous = null;
    chunk.next = null;
    table.release(chunk);
  }
}
