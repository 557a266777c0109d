package io.timewheel.internal.stripe;

/** Keeps a subclass's fields off the cache line of whatever lies before it in memory. */
abstract class Padding {
  /** Fills the gap after the object header, where a subclass's field would otherwise go. */
  int gap;

  long p0, p1, p2, p3, p4, p5, p6, p7;
}
