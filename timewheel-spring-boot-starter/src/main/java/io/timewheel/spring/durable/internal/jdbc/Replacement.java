package io.timewheel.spring.durable.internal.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.timewheel.spring.durable.internal.OwnThreads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.jdbc.CannotGetJdbcConnectionException;

/**
 * Gets a connection in place of a kept one that has broken, whose place in the pool has gone to
 * whoever was waiting. The request to the pool waits on a thread of its own, and while the pool is
 * full a connection from beside it stands in. Not thread-safe, but for {@link #isShutOut}.
 */
final class Replacement {
  private static final long POOL_WAIT_MILLIS = 100;

  private final Database database;
  private final ThreadFactory threads;

  /** Null unless the pool has been asked, and its answer is yet to be taken. */
  private @Nullable CompletableFuture<OwnConnection> request;

  private volatile boolean shutOut;

  Replacement(Database database, OwnThreads threads) {
    this.database = database;
    this.threads = threads.daemonsNamed("reconnect");
  }

  /** Throws if there is no connection yet. The request then keeps its place in the pool's queue. */
  OwnConnection take() {
    shutOut = false;
    CompletableFuture<OwnConnection> asked = ask();
    try {
      OwnConnection pooled = asked.get(POOL_WAIT_MILLIS, MILLISECONDS);
      request = null;
      return pooled;
    } catch (ExecutionException refused) {
      throw new DataAccessResourceFailureException(
          "No connection for the durable timers", refused.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new DataAccessResourceFailureException("Interrupted while waiting for the pool", e);
    } catch (TimeoutException stillWaiting) {
      return standIn();
    }
  }

  /** Whether a stand-in is in use that {@link #take} would now replace with one from the pool. */
  boolean hasPooledConnection() {
    if (request == null) {
      return false;
    }
    CompletableFuture<OwnConnection> asked = ask();
    return asked.isDone() && !asked.isCompletedExceptionally();
  }

  /** Whether the pool may be full, rather than the database down, and nothing stands in. */
  boolean isShutOut() {
    return shutOut;
  }

  /** Sends back to the pool whatever it gives for the last request. */
  void cancel() {
    if (request != null) {
      var unused = request.thenAccept(OwnConnection::close);
      request = null;
    }
    shutOut = false;
  }

  private CompletableFuture<OwnConnection> ask() {
    if (request == null || request.isCompletedExceptionally()) {
      request =
          CompletableFuture.supplyAsync(database::connect, task -> threads.newThread(task).start());
    }
    return request;
  }

  private OwnConnection standIn() {
    shutOut = database.poolMayBeFull();
    OwnConnection beside = database.connectBesideFullPool();
    if (beside == null) {
      throw new CannotGetJdbcConnectionException("The pool has yet to replace a broken connection");
    }
    shutOut = false;
    return beside;
  }
}
