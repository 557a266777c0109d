package io.timewheel.internal.wheel;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Numbers the chunks of one wheel, so that a node can name its place in an {@code int}. */
final class ChunkTable {
  private static final int INITIAL_LENGTH = 64;
  private static final int MAX_LENGTH = 1 << (31 - Chunk.CELL_BITS);

  /** Kept for the table to go back to when it is empty, so that a removal never allocates. */
  private final @Nullable Chunk[] initialChunks = new Chunk[INITIAL_LENGTH];

  private final int[] initialFreeIds = new int[INITIAL_LENGTH];

  private @Nullable Chunk[] chunks = initialChunks;
  private int[] freeIds = initialFreeIds;
  private int freeCount;

  /** Starts at one, because the positions of nodes outside all chunks have id zero. */
  private int nextId = 1;

  @Nullable Chunk holding(Node node) {
    return chunks[idOf(node.position)];
  }

  /** Returns the position of the chunk's first cell. */
  int register(Chunk chunk) {
    if (freeCount == 0 && nextId == chunks.length) {
      grow();
    }
    int id = freeCount > 0 ? freeIds[--freeCount] : nextId++;
    chunks[id] = chunk;
    return id << Chunk.CELL_BITS;
  }

  void release(Chunk chunk) {
    int id = idOf(chunk.base);
    chunks[id] = null;
    freeIds[freeCount++] = id;
    if (freeCount == nextId - 1) {
      freeCount = 0;
      nextId = 1;
      chunks = initialChunks;
      freeIds = initialFreeIds;
    }
  }

  /** Only called with no free id to carry over. */
  private void grow() {
    if (chunks.length == MAX_LENGTH) {
      throw new IllegalStateException("The wheel is full: it has " + MAX_LENGTH + " chunks");
    }
    int[] ids = new int[chunks.length * 2];
    chunks = Arrays.copyOf(chunks, ids.length);
    freeIds = ids;
    Arrays.fill(initialChunks, null);
  }

  private static int idOf(int position) {
    return (position & Integer.MAX_VALUE) >>> Chunk.CELL_BITS;
  }
}
