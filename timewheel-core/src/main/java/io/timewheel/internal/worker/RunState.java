package io.timewheel.internal.worker;

/** The life of an engine. It only moves forward, and may skip states. */
public enum RunState {
  /** No thread has been started. */
  NEW,
  RUNNING,
  /** New tasks are refused, but new keys are not, so the engine stays alive even when empty. */
  KEYS_ONLY,
  /**
   * Nothing new is accepted. What the executor's policies keep still runs, then the threads end.
   */
  SHUT_DOWN,
  /** As {@link #SHUT_DOWN}, and no series goes on, whatever the policies say. */
  CLOSED
}
