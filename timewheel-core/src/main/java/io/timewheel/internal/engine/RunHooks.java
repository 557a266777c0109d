package io.timewheel.internal.engine;

/** Called around each run of an entry that is itself a {@link Runnable}, with no lock held. */
public interface RunHooks {
  /** May block. The entry can still be cancelled or moved meanwhile. */
  void before(Runnable entry);

  /** Follows each {@link #before} that returned, whether or not the entry ran. */
  void after(Runnable entry);

  /** Whether {@link #before} is holding entries back on purpose. */
  boolean isPaused();
}
