package io.timewheel;

/** What a {@link Wheel} holds. Every kind of timer extends it, so a timer is a single object. */
abstract class Node {
  static final int NOWHERE = 0;

  /** When the timer is due, in the wheel's units. May be later than the slot it is filed in. */
  long deadline;

  /**
   * The chunk and cell that hold this node, with the sign bit set once it is due. A number rather
   * than a reference: moving an old node then gives the garbage collector no card to scan.
   */
  int position = NOWHERE;

  final boolean isHeld() {
    return position != NOWHERE;
  }

  final boolean isFiled() {
    return position > 0;
  }

  final boolean isDue() {
    return position < 0;
  }
}
