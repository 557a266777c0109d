package io.timewheel.internal.wheel;

/** What a {@link Wheel} holds. Every kind of timer extends it, so a timer is a single object. */
public abstract class Node {
  /** The position of a node that no wheel holds. */
  static final int NOWHERE = 0;

  /** The position of a due node that has left the queue, and has yet to be removed. */
  static final int RESERVED = Integer.MIN_VALUE;

  /** When the timer is due. After a postponement that is later than the slot it is filed in. */
  long deadline;

  /**
   * The chunk and cell that hold this node, with the sign bit set once it is due. A number rather
   * than a reference: moving an old node then gives the garbage collector no card to scan.
   */
  int position = NOWHERE;

  /** Creates a node that no wheel holds yet. */
  protected Node(long deadline) {
    this.deadline = deadline;
  }

  /**
   * Reads what firing the node will need, so that it is in the processor's cache. The result only
   * keeps the compiler from dropping the read.
   */
  protected boolean prefetch() {
    return false;
  }
}
