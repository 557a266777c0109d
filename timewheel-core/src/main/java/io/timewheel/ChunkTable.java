package io.timewheel;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Numbers the chunks of one wheel, so that a node can name its place in an {@code int}. */
final class ChunkTable {
  private static final int INITIAL_LENGTH = 64;
  private static final int MAX_LENGTH = 1 << (31 - Chunk.CELL_BITS);

  private @Nullable Chunk[] chunks = new Chunk[INITIAL_LENGTH];
  private int[] freeIds = new int[INITIAL_LENGTH];
  private int freeCount;

  /** Starts at one, because position zero means nowhere. */
  private int nextId = 1;

  Chunk holding(int position) {
    return requireNonNull(chunks[idOf(position)]);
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
    if (freeCount == nextId - 1 && chunks.length > INITIAL_LENGTH) {
      freeCount = 0;
      nextId = 1;
      resize(INITIAL_LENGTH);
    }
  }

  private void grow() {
    if (chunks.length == MAX_LENGTH) {
      throw new IllegalStateException("The wheel is full: it has " + MAX_LENGTH + " chunks");
    }
    resize(chunks.length * 2);
  }

  /** Only called with no free id to carry over. */
  private void resize(int length) {
    int[] ids = new int[length];
    chunks = Arrays.copyOf(chunks, length);
    freeIds = ids;
  }

  private static int idOf(int position) {
    return (position & Integer.MAX_VALUE) >>> Chunk.CELL_BITS;
  }
}
