package io.timewheel.spring.durable.internal.jdbc.store;

import static java.util.Objects.requireNonNullElseGet;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.jdbc.Database;
import io.timewheel.spring.durable.internal.jdbc.OwnConnection;
import io.timewheel.spring.durable.internal.jdbc.PoolState;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.util.Assert;

/**
 * The one connection on which an instance claims, completes and writes its heartbeat, in turn.
 * While it is kept it does not go back to the pool, so however busy that is, the heartbeat gets
 * through. After any failure but a lost race for a lock, the next call borrows another.
 */
final class KeptConnection implements AutoCloseable {
  /** A pool that answers within this time is not used up, however it looks for a moment. */
  private static final long POOL_WAIT_NANOS = SECONDS.toNanos(1);

  private static final long CLOSE_WAIT_SECONDS = 2;

  private final Database database;

  /** The only connection of a pool is left to the handlers. */
  private final boolean mayKeep;

  /** Fair, so that a heartbeat waits for no more than those already in line. */
  private final ReentrantLock lock = new ReentrantLock(/* fair= */ true);

  private @Nullable OwnConnection connection;

  /** Null unless the pool has been asked, and has given nothing since. */
  private volatile @Nullable Long askedAtNanos;

  private final AtomicInteger holds = new AtomicInteger();
  private volatile boolean kept;
  private volatile boolean closed;

  KeptConnection(Database database) {
    this.database = database;
    this.mayKeep = !PoolState.hasAtMost(1, database.dataSource());
    if (!mayKeep) {
      LogFactory.getLog(DurableTimers.class)
          .warn(
              "The pool has one connection, so durable timers write no heartbeat while a handler uses it, and after 15 s"
                  + " another instance may take over. Raise spring.datasource.hikari.maximum-pool-size");
    }
  }

  <T> T use(Function<OwnConnection, T> work) {
    lock.lock();
    try {
      Assert.state(!closed, "Durable timers have stopped");
      if (connection == null) {
        askedAtNanos = requireNonNullElseGet(askedAtNanos, System::nanoTime);
        connection = database.connect();
        askedAtNanos = null;
        connection.limitWaits();
      }
      return work.apply(connection);
    } catch (RuntimeException | Error failure) {
      boolean lostRace =
          failure instanceof ConcurrencyFailureException
              || failure instanceof QueryTimeoutException;
      if (connection != null && !(lostRace && connection.isSound())) {
        giveBack();
      }
      throw failure;
    } finally {
      unlock();
    }
  }

  boolean isShutOut() {
    Long asked = askedAtNanos;
    return mayKeep
        && asked != null
        && System.nanoTime() - asked >= POOL_WAIT_NANOS
        && PoolState.mayBeUsedUp(database.dataSource());
  }

  void keep() {
    kept = mayKeep;
  }

  /** Has the connection ready throughout the work, even if it is not kept. */
  void holdDuring(Runnable work) {
    holds.incrementAndGet();
    try {
      var unused = use(own -> own);
      work.run();
    } finally {
      holds.decrementAndGet();
      lock.lock();
      unlock();
    }
  }

  void stopKeeping() {
    if (kept) {
      kept = false;
      lock.lock();
      unlock();
    }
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

  private void unlock() {
    try {
      if ((!kept && holds.get() == 0) || closed) {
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
