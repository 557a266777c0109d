package io.timewheel.internal.engine;

/** What became of a new entry. */
public enum Admission {
  ACCEPTED,
  OVER_LIMIT,
  SHUT_DOWN
}
