package io.timewheel.spring.durable.internal.jdbc;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.timewheel.spring.durable.internal.OwnThreads;
import java.time.Duration;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * The one connection on which an instance claims, completes and writes its heartbeat, in turn.
 * While it is kept it does not go back to the pool, so however busy that is, the heartbeat gets
 * through. If it breaks meanwhile, it gets a {@link Replacement}.
 */
final class KeptConnection implements AutoCloseable {
  /** Short enough to replace a dead connection before other instances take this one for dead. */
  private static final Duration MAX_SILENCE = Duration.ofSeconds(10);

  private static final long CLOSE_WAIT_SECONDS = 2;

  private final Database database;

  /** Fair, so that a heartbeat waits for no more than those already in line. */
  private final ReentrantLock lock = new ReentrantLock(/* fair= */ true);

  private final Replacement replacement;
  private @Nullable OwnConnection connection;

  /** Whether a connection has broken since keeping began. */
  private boolean broken;

  /** Whether the connection is the only one of its pool. */
  private boolean mustGoBack;

  private volatile boolean kept;
  private volatile boolean closed;

  KeptConnection(Database database, OwnThreads threads) {
    this.replacement = new Replacement(database, threads);
    this.database = database;
  }

  <T> T use(Function<OwnConnection, T> work) {
    lock.lock();
    try {
      Assert.state(!closed, "Durable timers have stopped");
      if (replacement.hasPooledConnection()) {
        giveBack();
      }
      if (connection == null) {
        connection = connect();
        connection.failAfter(MAX_SILENCE);
      }
      return work.apply(connection);
    } catch (RuntimeException | Error failure) {
      if (connection != null && !connection.isSound()) {
        broken = true;
        giveBack();
      }
      throw failure;
    } finally {
      unlock();
    }
  }

  boolean isShutOut() {
    return replacement.isShutOut();
  }

  void keep() {
    kept = true;
  }

  void stopKeeping() {
    kept = false;
    lock.lock();
    unlock();
  }

  /**
   * A call that is stuck on the database is not waited for. It gives the connection back itself.
   */
  @Override
  public void close() {
    closed = true;
    try {
      if (lock.tryLock(CLOSE_WAIT_SECONDS, SECONDS)) {
        unlock();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Keeping the only connection of a pool would leave the handlers none. */
  private OwnConnection connect() {
    boolean poolOfOne = database.hasPoolOfOne();
    boolean beside = poolOfOne && kept;
    mustGoBack = poolOfOne && !beside;
    if (beside) {
      return database.connectBesidePool();
    }
    return broken ? replacement.take() : database.connect();
  }

  private void unlock() {
    try {
      if (!kept || closed || mustGoBack) {
        broken = false;
        replacement.cancel();
        giveBack();
      }
    } finally {
      lock.unlock();
    }
  }

  private void giveBack() {
    OwnConnection held = connection;
    connection = null;
    if (held != null) {
      held.close();
    }
  }
}
