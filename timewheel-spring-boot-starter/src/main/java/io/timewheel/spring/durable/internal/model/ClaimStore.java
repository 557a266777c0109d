package io.timewheel.spring.durable.internal.model;

import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The way to the stored timers for an instance that runs handlers. Thread-safe. No call joins a
 * caller's transaction.
 */
public interface ClaimStore extends Transactions, AutoCloseable {
  /**
   * Waits a few seconds for a timer's lock, and throws if that is not enough. The work may then
   * make one transaction, which has the lock. This borrows a second connection, and so holds up no
   * other call. It does nothing if that would leave the application none.
   */
  void onceLocked(TimerId id, Consumer<Transactions> work);

  /** Commits each statement by itself. */
  <T> T run(Function<Rows, T> work);

  /** From now on keeps a connection between calls, so that a busy pool cannot delay them. */
  void keepConnection();

  /** Goes back to borrowing a connection for each call. */
  void returnConnection();

  /**
   * Whether calls fail for want of a free connection. Unlike an outage, that does not keep other
   * instances from taking this one for dead.
   */
  boolean isShutOut();

  @Override
  void close();
}
