package io.timewheel.spring.durable.internal.model;

import java.util.function.Function;

/** A way to change the stored timers that joins no caller's transaction. */
public interface Transactions {
  /** Commits the work's changes together. If this throws, they may or may not have been made. */
  <T> T inTransaction(Function<Rows, T> work);
}
