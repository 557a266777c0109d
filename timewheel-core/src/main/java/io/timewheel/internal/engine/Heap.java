package io.timewheel.internal.engine;

/** What the {@link HeapGuard} needs to know of the heap. */
interface Heap {
  long maxBytes();

  /** Garbage included. Cheap. */
  long usedBytes();

  /** What the last collection left. Garbage in the old generation may be included. */
  long bytesAfterCollection();

  /** Asks for a full collection. Returns false if the JVM ignored that. */
  boolean collect();

  long nanoTime();
}
