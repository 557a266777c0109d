package io.timewheel;

import static io.timewheel.Geometry.NEAR;
import static io.timewheel.Geometry.NEVER;
import static io.timewheel.Geometry.OVERFLOW;
import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The hierarchical wheel under every layer of this library. Not thread-safe.
 *
 * <p>A new node is filed in the lowest level above which its tick agrees with the current tick. A
 * far slot is always emptied <em>before</em> the current tick enters it, into the next revolution
 * of the level below. That can start as soon as the slot is the next of its level, and goes a chunk
 * at a time. New nodes keep joining the far slot's tail meanwhile, so equal deadlines keep their
 * order.
 *
 * <p>An expired node moves to the {@link #due} bucket and stays there until its owner removes it.
 * It can be cancelled, moved and counted all the while.
 */
final class Wheel {
  /** A slot this small is cheap enough to cascade at the last moment. */
  static final int SMALL_SLOT = 256;

  private final ChunkTable table = new ChunkTable();
  private final Level[] levels = new Level[OVERFLOW + 1];
  private final long[] deadlines = new long[Chunk.CAPACITY];
  private final long unitsPerTick;
  private final long movesPerTick;
  final Bucket due = new Bucket(table, Bucket.DUE);
  private long now;

  /**
   * Creates an empty wheel.
   *
   * @param unitsPerTick the length of a tick in the units of {@link Node#deadline}
   * @param movesPerTick how many nodes the owner can be counted on to cascade within one tick
   */
  Wheel(long now, long unitsPerTick, long movesPerTick) {
    this.now = now;
    this.unitsPerTick = unitsPerTick;
    this.movesPerTick = movesPerTick;
    Arrays.setAll(levels, i -> i == OVERFLOW ? new OverflowLevel(table) : new RingLevel(table, i));
  }

  long now() {
    return now;
  }

  /** The first tick that is not before the deadline. */
  long tickOf(long deadline) {
    return deadline <= 0 ? 0 : (deadline - 1) / unitsPerTick + 1;
  }

  /** Files a node by its deadline. One whose tick has passed goes to the current slot. */
  Bucket add(Node node) {
    return file(node, Math.max(tickOf(node.deadline), now));
  }

  void remove(Node node) {
    int position = node.position;
    Chunk chunk = table.holding(position);
    node.position = Node.NOWHERE;
    chunk.bucket.remove(chunk, Chunk.cellOf(position));
    vacateIfEmpty(chunk.bucket);
  }

  /** Removes a due node in its turn. Its neighbours will follow, so merging them would be waste. */
  void removeInTurn(Node node) {
    int position = node.position;
    node.position = Node.NOWHERE;
    due.clear(table.holding(position), Chunk.cellOf(position));
  }

  /**
   * Gives a filed node a later deadline and leaves it where it is, to be filed again when its slot
   * comes up. Returns false, having done nothing, if the node would have to move.
   */
  static boolean postpone(Node node, long deadline) {
    if (!node.isFiled() || deadline < node.deadline) {
      return false;
    }
    node.deadline = deadline;
    return true;
  }

  /** The tick at which the first occupied slot opens. */
  long nextTick() {
    Bucket first = first();
    return first == null ? NEVER : first.start;
  }

  /**
   * Moves at most one chunk of nodes on the way to {@code target}, and shows each one that expires
   * to a listener that must not change the wheel.
   *
   * @return false once the wheel stands at the target with nothing left to expire
   */
  boolean step(long target, Consumer<Node> expired) {
    Bucket first = first();
    if (first == null || first.start > Math.max(target, now)) {
      now = Math.max(target, now);
      return false;
    }
    now = first.level == NEAR ? first.start : first.start - 1;
    moveHead(first, expired);
    return true;
  }

  /** The tick at which to start on a slot so as to have it empty well before it opens. */
  long drainTick(Bucket bucket) {
    if (bucket.level == NEAR || bucket.size < SMALL_SLOT) {
      return NEVER;
    }
    // Rounded to a power of two, so that a growing slot seldom asks for an earlier start.
    long lead = 2L * Integer.highestOneBit(bucket.size) / movesPerTick + 1;
    return bucket.start - Math.min(lead, Geometry.span(bucket.level));
  }

  long nextDrainTick() {
    Bucket bucket = firstToDrain();
    return bucket == null ? NEVER : drainTick(bucket);
  }

  /**
   * Cascades one chunk ahead of time, unless the wheel has to {@link #step} to reach {@code tick}.
   *
   * @return whether it did
   */
  boolean drainAhead(long tick) {
    Bucket bucket = firstToDrain();
    if (bucket == null || drainTick(bucket) > tick || nextTick() <= tick) {
      return false;
    }
    now = Math.max(tick, now);
    moveHead(bucket, node -> {});
    return true;
  }

  void forEachOccupied(Consumer<Bucket> action) {
    for (Level level : levels) {
      level.forEachOccupied(action);
    }
  }

  private Bucket file(Node node, long tick) {
    return levels[Geometry.levelFor(tick, now)].add(node, tick);
  }

  /** Among slots that open together the highest comes first, since it feeds the others. */
  private @Nullable Bucket first() {
    Bucket first = null;
    for (Level level : levels) {
      Bucket bucket = level.first(now);
      if (bucket != null && (first == null || bucket.start <= first.start)) {
        first = bucket;
      }
    }
    return first;
  }

  private @Nullable Bucket firstToDrain() {
    Bucket first = null;
    long firstTick = NEVER;
    for (int level = NEAR + 1; level <= OVERFLOW; level++) {
      Bucket bucket = levels[level].first(now);
      if (bucket != null && drainTick(bucket) < firstTick) {
        first = bucket;
        firstTick = drainTick(bucket);
      }
    }
    return first;
  }

  /** A node leaves its cell only once it has a new one, so a failed allocation loses nothing. */
  private void moveHead(Bucket bucket, Consumer<Node> expired) {
    Chunk chunk = requireNonNull(bucket.head);
    // A loop of nothing but loads lets the processor wait for all the cache misses at once.
    for (int cell = 0; cell < chunk.end; cell++) {
      Node node = chunk.cells[cell];
      deadlines[cell] = node == null ? 0 : node.deadline;
    }
    long span = Geometry.span(bucket.level);
    for (int cell = 0; cell < chunk.end; cell++) {
      Node node = chunk.cells[cell];
      if (node == null) {
        continue;
      }
      long tick = tickOf(deadlines[cell]);
      if (tick - bucket.start >= span) {
        file(node, tick); // It was postponed.
      } else if (bucket.level == NEAR) {
        expired.accept(node);
        due.append(node);
      } else {
        levels[bucket.level - 1].add(node, tick);
      }
      bucket.clear(chunk, cell);
    }
    vacateIfEmpty(bucket);
  }

  private void vacateIfEmpty(Bucket bucket) {
    if (bucket.size == 0 && bucket != due) {
      levels[bucket.level].vacate(bucket);
    }
  }
}
