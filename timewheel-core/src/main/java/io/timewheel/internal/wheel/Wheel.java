package io.timewheel.internal.wheel;

import static io.timewheel.internal.wheel.Geometry.NEAR;
import static io.timewheel.internal.wheel.Geometry.NEVER;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The hierarchical wheel under every layer of this library. Not thread-safe.
 *
 * <p>A new node is <em>filed</em> in the lowest level above which its tick agrees with the current
 * tick. A far slot is always emptied before the current tick enters it, into a later revolution of
 * the level below. That can start as soon as that level has the revolution to spare, and goes a few
 * chunks at a time. New nodes keep joining the far slot's tail meanwhile, so equal deadlines keep
 * their order.
 *
 * <p>The nodes of a near slot that the wheel reaches become <em>due</em>: they move to a queue in
 * deadline order. The owner may then {@linkplain #reserve reserve} the first. In all three states
 * the wheel <em>holds</em> the node, which can be moved and removed.
 */
public final class Wheel {
  private static final int CHUNKS_PER_CASCADE = 4;

  private final ChunkTable table = new ChunkTable();
  private final DueQueue due = new DueQueue(table);
  private final SlotSorter sorter = new SlotSorter();
  private final long[] deadlines = new long[Chunk.CAPACITY];
  private final Levels levels;
  private final long unitsPerTick;
  private long currentTick;
  private long added;
  private long removed;

  /**
   * Creates an empty wheel.
   *
   * @param unitsPerTick the length of a tick in the units of a deadline
   * @param movesPerTick how many nodes the owner can be counted on to cascade within one tick
   * @param nearRevolutions a power of two from 2 to 16; more let a slot of the first far level be
   *     started on earlier
   */
  public Wheel(long startTick, long unitsPerTick, long movesPerTick, int nearRevolutions) {
    this.currentTick = startTick;
    this.unitsPerTick = unitsPerTick;
    this.levels = new Levels(table, movesPerTick, nearRevolutions);
  }

  public static long deadlineOf(Node node) {
    return node.deadline;
  }

  public static boolean isHeld(Node node) {
    return node.position != Node.NOWHERE;
  }

  public static boolean isReserved(Node node) {
    return node.position == Node.RESERVED;
  }

  /**
   * Gives a filed node a later deadline and leaves it where it is, to be filed again when its slot
   * comes up. Returns false, having done nothing, if the node would have to move.
   */
  public static boolean postpone(Node node, long deadline) {
    if (node.position <= 0 || deadline < node.deadline) {
      return false;
    }
    node.deadline = deadline;
    return true;
  }

  public long currentTick() {
    return currentTick;
  }

  /** How many nodes have ever come in. */
  public long added() {
    return added;
  }

  /** How many nodes have ever left. */
  public long removed() {
    return removed;
  }

  /** How many nodes the wheel holds. */
  public long size() {
    return added - removed;
  }

  /** The first tick that is not before the deadline. */
  public long tickOf(long deadline) {
    return Geometry.tickOf(deadline, unitsPerTick);
  }

  /**
   * Files a new node, or moves one that is held. One whose tick has passed goes to the current
   * slot.
   *
   * @return the tick at which to start on the slot with {@link #cascadeAhead}, if this node may
   *     have brought that forward; otherwise {@link Geometry#NEVER}
   */
  public long file(Node node, long deadline) {
    Bucket slot = slotFor(Math.max(tickOf(deadline), currentTick));
    put(slot.roomFor(deadline), node, deadline);
    return (slot.size & (slot.size - 1)) == 0 ? levels.cascadeTick(slot) : NEVER;
  }

  /** Puts a new node, or one that is held, straight into the due queue. */
  public void enqueue(Node node, long deadline) {
    put(due.roomFor(deadline), node, deadline);
  }

  /** Removes a node that is held. Allocates nothing. */
  public void remove(Node node) {
    Chunk chunk = table.holding(node);
    if (chunk == null) {
      node.position = Node.NOWHERE;
      removed++;
    } else {
      chunk.release(node, Node.NOWHERE);
      removed++;
      tidy(chunk);
    }
  }

  /** The number of sorted runs in the due queue. An empty one stays until its time has come. */
  public int dueRunCount() {
    return due.runCount();
  }

  public @Nullable Node firstDue() {
    return due.first();
  }

  /** Takes the {@link #firstDue} node out of the queue. The wheel still holds it. */
  public void reserve(Node first) {
    requireNonNull(table.holding(first)).release(first, Node.RESERVED);
  }

  /** The tick at which the first occupied slot opens. */
  public long nextTick() {
    Bucket first = levels.first(currentTick);
    return first == null ? NEVER : first.start;
  }

  /** No filed node is due before this. */
  public long earliestDeadline() {
    return levels.earliestDeadline(currentTick);
  }

  /**
   * The first deadline after the given one. Only the first nodes of a slot are looked at, so in a
   * crowd the answer can be too late.
   */
  public long guessDeadlineAfter(long deadline) {
    return Math.min(
        due.guessDeadlineAfter(deadline), levels.guessDeadlineAfter(deadline, currentTick));
  }

  /**
   * Does a bounded piece of the work of moving to {@code targetTick}.
   *
   * @return false once the wheel stands at the target with nothing left to expire
   */
  public boolean step(long targetTick) {
    Bucket first = levels.first(currentTick);
    if (first == null || first.start > Math.max(targetTick, currentTick)) {
      currentTick = Math.max(targetTick, currentTick);
      return false;
    }
    if (first.level == NEAR) {
      expire(first);
    } else {
      open(first);
    }
    return true;
  }

  /** The tick at which {@link #cascadeAhead} next has work. */
  public long nextCascadeTick() {
    Bucket slot = size() < Levels.SMALL_SLOT ? null : levels.firstToCascade(currentTick);
    return slot == null ? NEVER : levels.cascadeTick(slot);
  }

  /**
   * Does a bounded piece of emptying a large far slot before it opens, or of first moving to {@code
   * tick}. Returns false if no slot needs it yet.
   */
  public boolean cascadeAhead(long tick) {
    Bucket slot = levels.firstToCascade(currentTick);
    if (slot == null || levels.cascadeTick(slot) > tick) {
      return false;
    }
    if (!step(tick)) {
      cascade(slot);
    }
    return true;
  }

  /**
   * Removes the filed and due nodes that match, and hands them over a chunk's worth at a time. Each
   * list takes no more memory than the chunk that it frees.
   */
  public void removeIf(Predicate<Node> filter, Consumer<List<Node>> sink) {
    for (Bucket bucket : buckets()) {
      Chunk chunk = bucket.head;
      while (chunk != null) {
        Chunk next = chunk.next;
        removeIf(chunk, filter, sink);
        chunk = next;
      }
      vacateIfEmpty(bucket);
    }
  }

  /** Shows the filed and due nodes to an action that must not change the wheel. */
  public void forEach(Consumer<Node> action) {
    buckets().forEach(bucket -> bucket.nodes().forEach(action));
  }

  /** As {@link #forEach}, for the nodes in the due queue that have a later deadline. */
  public void forEachQueuedAfter(long deadline, Consumer<Node> action) {
    due.forEachAfter(deadline, action);
  }

  long lastEndedTick(long time) {
    return time / unitsPerTick;
  }

  int revolutions(int level) {
    return levels.revolutions(level);
  }

  List<Bucket> occupiedSlots() {
    return levels.occupied(currentTick);
  }

  /** The runs of the due queue, and then the occupied slots. */
  List<Bucket> buckets() {
    List<Bucket> buckets = new ArrayList<>(due.runs());
    buckets.addAll(occupiedSlots());
    return buckets;
  }

  private void removeIf(Chunk chunk, Predicate<Node> filter, Consumer<List<Node>> sink) {
    List<Node> matches = new ArrayList<>();
    for (Node node : chunk.cells) {
      if (node != null && filter.test(node)) {
        matches.add(node);
      }
    }
    if (!matches.isEmpty()) {
      sink.accept(List.copyOf(matches));
    }
    for (Node node : matches) {
      chunk.release(node, Node.NOWHERE);
      removed++;
    }
    if (chunk.live == 0) {
      chunk.bucket.unlink(chunk);
    }
  }

  private Bucket slotFor(long tick) {
    return levels.occupy(Geometry.levelFor(tick, currentTick), tick);
  }

  private void put(Chunk to, Node node, long deadline) {
    if (node.position == Node.NOWHERE) {
      to.take(node, null);
      node.deadline = deadline;
      added++;
      return;
    }
    Chunk from = table.holding(node);
    to.take(node, from);
    node.deadline = deadline;
    if (from != null) {
      tidy(from);
    }
  }

  private void expire(Bucket slot) {
    currentTick = slot.start;
    Chunk last = slot.head;
    for (int i = 1; i < SlotSorter.MAX_CHUNKS && last != null && last.next != null; i++) {
      last = last.next;
    }
    sorter.expire(slot, Geometry.endOf(slot.start, unitsPerTick), due);
    // What the sorter has left behind in its chunks was postponed.
    for (Chunk chunk = slot.head; chunk != null; chunk = chunk == last ? null : slot.head) {
      moveDown(slot, chunk);
    }
    vacateIfEmpty(slot);
  }

  private void open(Bucket slot) {
    currentTick = slot.start - 1;
    cascade(slot);
  }

  private void cascade(Bucket slot) {
    for (int i = 0; i < CHUNKS_PER_CASCADE && slot.head != null; i++) {
      moveDown(slot, slot.head);
    }
    vacateIfEmpty(slot);
  }

  /**
   * Empties a chunk into the level below, or into later slots for the nodes that were postponed.
   */
  private void moveDown(Bucket slot, Chunk chunk) {
    if (chunk.live > 0) {
      chunk.readDeadlines(deadlines);
      long span = Geometry.span(slot.level);
      for (int cell = chunk.first; cell < chunk.end; cell++) {
        Node node = chunk.cells[cell];
        if (node != null) {
          long tick = tickOf(deadlines[cell]);
          Bucket to =
              tick - slot.start >= span ? slotFor(tick) : levels.occupy(slot.level - 1, tick);
          to.roomFor(deadlines[cell]).take(node, chunk);
        }
      }
    }
    slot.unlink(chunk);
  }

  private void tidy(Chunk chunk) {
    chunk.bucket.compact(chunk);
    vacateIfEmpty(chunk.bucket);
  }

  private void vacateIfEmpty(Bucket bucket) {
    if (bucket.size == 0 && bucket.level != Bucket.DUE) {
      bucket.dropEmptyHead();
      levels.vacate(bucket);
    }
  }
}
