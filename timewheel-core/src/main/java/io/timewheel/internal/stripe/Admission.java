package io.timewheel.internal.stripe;

/** Whether an entry was let into the wheel, or why not. */
public enum Admission {
  ACCEPTED,
  OVER_LIMIT,
  SHUT_DOWN
}
