package io.timewheel.spring.durable.internal.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.timewheel.spring.durable.internal.OwnThreads;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.jdbc.CannotGetJdbcConnectionException;

/**
 * Gets a connection in place of a kept one that has broken, whose place in the pool has gone to
 * whoever was waiting. The request to the pool waits on a thread of its own, and while the pool is
 * busy a connection from beside it stands in. Not thread-safe, but for {@link #isShutOut}.
 */
final class Replacement {
  private static final long POOL_WAIT_MILLIS = 100;

  /** The server has reached its limit of connections, or the user has. */
  private static final String POSTGRES_TOO_MANY = "53300";

  private static final Set<Integer> MYSQL_TOO_MANY = Set.of(1040, 1203, 1226);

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
    try {
      OwnConnection connection = pooledOrStandIn();
      shutOut = false;
      return connection;
    } catch (RuntimeException failure) {
      shutOut = isForTooManyConnections(failure) || (isUnanswered() && database.poolMayBeFull());
      throw failure;
    }
  }

  private OwnConnection pooledOrStandIn() {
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
      if (database.hasBusyPoolWithBypass()) {
        return database.connectBesidePool();
      }
      throw new CannotGetJdbcConnectionException("The pool has yet to replace a broken connection");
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

  /** Whether the last try failed for a full pool or server, rather than a database that is down. */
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
          CompletableFuture.supplyAsync(
              database::connectNow, task -> threads.newThread(task).start());
    }
    return request;
  }

  private boolean isUnanswered() {
    return request != null && !request.isDone();
  }

  private static boolean isForTooManyConnections(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .anyMatch(
            cause ->
                cause instanceof SQLException refusal
                    && (POSTGRES_TOO_MANY.equals(refusal.getSQLState())
                        || MYSQL_TOO_MANY.contains(refusal.getErrorCode())));
  }
}
