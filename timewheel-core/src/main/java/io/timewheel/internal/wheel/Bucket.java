package io.timewheel.internal.wheel;

import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The nodes of one slot, or of one sorted run of the {@link DueQueue}: first in first out, as a
 * doubly linked list of {@link Chunk}s.
 *
 * <p>Removal writes a null and touches no other node. To bound the room that empty cells waste, two
 * sparse neighbours are merged. The tail is left alone while it still takes new nodes, so that each
 * merge is paid for by the additions and removals before it.
 */
final class Bucket {
  /** The level of a run of the {@link DueQueue}. */
  static final int DUE = -1;

  private static final int SPARSE = Chunk.CAPACITY / 4;
  private static final int FIRST_CAPACITY = 8;

  private final ChunkTable table;
  final int level;

  /** The first tick of a slot. For a run, its number in order of creation. */
  long start;

  /** No node here was added with an earlier deadline. */
  long earliest = Long.MAX_VALUE;

  /** No node here was added with a later deadline. Postponing a node does not raise it. */
  long latest = Long.MIN_VALUE;

  int size;
  @Nullable Chunk head;
  @Nullable Chunk tail;

  Bucket(ChunkTable table, int level) {
    this.table = table;
    this.level = level;
  }

  /** Forgets the deadlines that an empty bucket has held. */
  void restart(long newStart) {
    start = newStart;
    earliest = Long.MAX_VALUE;
    latest = Long.MIN_VALUE;
  }

  /** Returns the chunk to append a node with this deadline to. This may move other nodes. */
  Chunk roomFor(long deadline) {
    earliest = Math.min(earliest, deadline);
    latest = Math.max(latest, deadline);
    Chunk chunk = tail;
    return chunk == null || chunk.end == chunk.cells.length ? extend() : chunk;
  }

  @Nullable Node firstNode() {
    for (Chunk chunk = head; chunk != null; chunk = head) {
      for (; chunk.first < chunk.end; chunk.first++) {
        Node node = chunk.cells[chunk.first];
        if (node != null) {
          return node;
        }
      }
      unlink(chunk);
    }
    return null;
  }

  /** Drops or merges a chunk that has just lost a node. */
  void compact(Chunk chunk) {
    if (chunk.live == 0) {
      unlink(chunk);
    } else if (chunk.live <= SPARSE) {
      mergeAround(chunk);
    }
  }

  void dropEmptyHead() {
    for (Chunk chunk = head; chunk != null && chunk.live == 0; chunk = head) {
      unlink(chunk);
    }
  }

  /** The nodes in order. The bucket must not change while they are read. */
  Stream<Node> nodes() {
    return Stream.iterate(head, Objects::nonNull, chunk -> chunk.next)
        .flatMap(chunk -> Arrays.stream(chunk.cells, chunk.first, chunk.end))
        .filter(Objects::nonNull);
  }

  /** The earliest deadline after the given one among the nodes of the first chunk. */
  long firstChunksDeadlineAfter(long deadline) {
    long first = Geometry.NEVER;
    Chunk chunk = head;
    for (int cell = 0; chunk != null && cell < chunk.end; cell++) {
      Node node = chunk.cells[cell];
      if (node != null && node.deadline < first && node.deadline > deadline) {
        first = node.deadline;
      }
    }
    return first;
  }

  void unlink(Chunk chunk) {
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
      compact(full);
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
}
