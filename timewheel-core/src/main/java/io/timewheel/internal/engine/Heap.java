package io.timewheel.internal.engine;

/**
 * What the {@link HeapGuard} needs to know of the heap. No figure includes padding that is held.
 */
interface Heap {
  /** What {@link #pad} returns if the heap did not run out. */
  long FITS = -1;

  /** What it returns if it has learned nothing. */
  long UNKNOWN = -2;

  long maxBytes();

  /** Garbage included. Cheap. */
  long usedBytes();

  /** What the last collection left. Garbage in the old generation may be included. */
  long bytesAfterCollection();

  /** Asks for a full collection. Returns false if the JVM ignored that. */
  boolean collect();

  /** False if the JVM ignores every such request. */
  boolean collectsOnRequest();

  /**
   * True of ZGC and Shenandoah, which move objects while the application runs, and of any other
   * collector that has no eden.
   */
  boolean collectsConcurrently();

  /**
   * Holds at least so many bytes, in a way that lets the JVM take them back, or with zero holds
   * none. Cheap while they are still held.
   *
   * @return {@link #FITS}, {@link #UNKNOWN} or, if the JVM took them back during this call, the
   *     bytes that were in use just before. It has then made a full collection, and cleared every
   *     soft reference
   */
  long pad(long bytes);

  long nanoTime();
}
