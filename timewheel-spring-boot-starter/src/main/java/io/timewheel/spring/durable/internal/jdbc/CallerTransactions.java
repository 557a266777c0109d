package io.timewheel.spring.durable.internal.jdbc;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.durable.internal.TimerId;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.SimpleConnectionHandle;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;
import org.springframework.util.Assert;

/**
 * Runs a caller's statements in its Spring transaction, or in one of their own. A write that
 * returns has joined a transaction that can still commit it, or has been committed.
 */
final class CallerTransactions {
  /** A transaction of our own can be the victim of a deadlock, and is then safe to repeat. */
  private static final int MAX_DEADLOCKS = 5;

  private static final Set<String> DEADLOCK_STATES = Set.of("40001", "40P01");

  /** Counting a large table is slow, but must not wait for ever on a connection that is gone. */
  static final Duration MAX_READ_SILENCE = Duration.ofMinutes(1);

  private static final Set<String> COMPLETION_CALLBACKS =
      Set.of("invokeAfterCommit", "invokeAfterCompletion");

  private final Database database;
  private final DataSource dataSource;
  private final JdbcTransactionProbe probe;
  private final TransactionWatch watch;
  private final Consumer<TimerId> onJoinedWrite;

  /** By the holder of the connection that the first write bound to a JTA transaction. */
  private final Map<ConnectionHolder, JoinedWrites> jtaWrites =
      Collections.synchronizedMap(new WeakHashMap<>());

  CallerTransactions(Database database, TransactionWatch watch, Consumer<TimerId> onJoinedWrite) {
    this.watch = watch;
    this.onJoinedWrite = onJoinedWrite;
    this.database = database;
    this.dataSource = database.dataSource();
    this.probe = new JdbcTransactionProbe(dataSource);
  }

  <T> T read(Function<Sql, T> work) {
    if (boundHolder() != null || watch.currentJta() != null) {
      return onBoundConnection(connection -> work.apply(joinedSql(connection)));
    }
    try (OwnConnection own = database.connect()) {
      own.failAfter(MAX_READ_SILENCE);
      return work.apply(own.sql());
    }
  }

  <T> T write(Function<Sql, T> work, Runnable afterCommit) {
    JtaTransactions jta = jtaInCharge();
    if (jta != null) {
      jta.checkCanCommit();
      return onBoundConnection(
          connection ->
              isEnlisted(connection)
                  ? joinJta(jta, connection, work, afterCommit)
                  : commitOnBound(connection, work, afterCommit));
    }
    ConnectionHolder holder = boundHolder();
    boolean inTransaction = TransactionSynchronizationManager.isActualTransactionActive();
    // Spring ends synchronization, but not the transaction's other traces, before its last
    // callbacks.
    boolean open = inTransaction && TransactionSynchronizationManager.isSynchronizationActive();
    JoinedWrites watched = holder == null ? null : watch.writesOf(holder);
    if (holder != null
        && ((watched != null && watched.isOver())
            || onBoundConnection(Connection::getAutoCommit))) {
      // No transaction is open on it, and a second connection might have to wait for the pool.
      return onBoundConnection(connection -> commitOnBound(connection, work, afterCommit));
    }
    if (holder != null && watched != null) {
      return join(holder, watched, work, afterCommit);
    }
    if (holder != null && isOwnedByTransaction(holder)) {
      Assert.state(
          inTransaction,
          "Durable timers need transaction synchronization, which the current transaction's manager has switched off");
      if (open) {
        Assert.state(
            !isInCompletionCallback(),
            "Durable timers cannot tell whether the current transaction is over, because its manager is not a bean of this application context");
        JoinedWrites writes = new JoinedWrites();
        TransactionSynchronizationManager.registerSynchronization(writes);
        return join(holder, writes, work, afterCommit);
      }
    } else {
      Assert.state(
          !open || database.autoCommits(),
          "The current transaction is not on the DataSource of the durable timers, so nothing would commit this change");
    }
    return commit(database.connect(), work, afterCommit);
  }

  /** Commits whatever becomes of the caller's transaction. */
  <T> T writeApart(Function<Sql, T> work, Runnable afterCommit) {
    return watch.outsideJta(() -> commit(database.connect(), work, afterCommit));
  }

  /** For manual time. Unlike a write, it also joins a transaction that is marked for rollback. */
  <T> T joinOrCommit(Function<Sql, T> work) {
    if (jtaInCharge() != null) {
      return onBoundConnection(
          connection ->
              isEnlisted(connection)
                  ? work.apply(joinedSql(connection))
                  : commitOnBound(connection, work, () -> {}));
    }
    ConnectionHolder holder = boundHolder();
    return holder != null && isOwnedByTransaction(holder)
        ? onBoundConnection(connection -> work.apply(joinedSql(connection)))
        : commit(database.connect(), work, () -> {});
  }

  private <T> T join(
      ConnectionHolder holder, JoinedWrites writes, Function<Sql, T> work, Runnable afterCommit) {
    Assert.state(
        !holder.isRollbackOnly(),
        "The current transaction is marked for rollback, so nothing would commit this change");
    T result = onBoundConnection(connection -> work.apply(joinedSql(connection)));
    writes.add(database, afterCommit);
    return result;
  }

  /** Null if there is no JTA transaction, or a JDBC or JPA one has the timers' connection. */
  private @Nullable JtaTransactions jtaInCharge() {
    JtaTransactions jta = watch.currentJta();
    if (jta == null) {
      return null;
    }
    ConnectionHolder holder = boundHolder();
    return holder != null && isOwnedByTransaction(holder) ? null : jta;
  }

  /**
   * Whether a connection takes part in the thread's JTA transaction. The only sign that JDBC gives
   * is that it has stopped auto-committing, and some pools enlist it only at its first statement.
   */
  private boolean isEnlisted(Connection connection) throws SQLException {
    connection.createStatement().close();
    if (connection.getAutoCommit()) {
      return false;
    }
    Assert.state(
        database.autoCommits(),
        "Durable timers cannot tell whether the current JTA transaction would commit this change. Their DataSource must auto-commit outside transactions");
    return true;
  }

  private <T> T joinJta(
      JtaTransactions jta, Connection enlisted, Function<Sql, T> work, Runnable afterCommit) {
    ConnectionHolder holder = boundHolder();
    Assert.state(
        holder != null && TransactionSynchronizationManager.isSynchronizationActive(),
        "Durable timers need Spring's transaction synchronization in a JTA transaction. Make the call in a @Transactional method");
    T result = work.apply(joinedSql(jta.withoutSavepoints(enlisted)));
    jta.checkCanCommit(); // It may have timed out meanwhile.
    JoinedWrites writes =
        jtaWrites.computeIfAbsent(holder, first -> JoinedWrites.ofJtaTransaction());
    TransactionSynchronizationManager.registerSynchronization(writes); // A repeat is ignored.
    writes.add(database, afterCommit);
    return result;
  }

  /** A read-only transaction that is over has yet to make its connection writable again. */
  private <T> T commitOnBound(Connection connection, Function<Sql, T> work, Runnable afterCommit)
      throws SQLException {
    if (!TransactionSynchronizationManager.isCurrentTransactionReadOnly()
        || !connection.isReadOnly()) {
      return commit(OwnConnection.adopt(connection, database, kept -> {}), work, afterCommit);
    }
    try (OwnConnection committing = OwnConnection.adopt(connection, database, kept -> {})) {
      committing.jdbc.setReadOnly(false);
      try {
        return commit(OwnConnection.adopt(connection, database, kept -> {}), work, afterCommit);
      } finally {
        committing.jdbc.setReadOnly(true);
      }
    }
  }

  private static boolean isInCompletionCallback() {
    String invoker = TransactionSynchronizationUtils.class.getName();
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames.anyMatch(
                    frame ->
                        frame.getClassName().equals(invoker)
                            && COMPLETION_CALLBACKS.contains(frame.getMethodName())));
  }

  private <T> T commit(OwnConnection connection, Function<Sql, T> work, Runnable afterCommit) {
    T result;
    try (connection) {
      result = despiteDeadlocks(() -> connection.inTransaction(work));
      database.dialect().afterCommit(connection.sql());
    }
    afterCommit.run();
    return result;
  }

  private static <T> T despiteDeadlocks(Supplier<T> transaction) {
    for (int tries = 1; ; tries++) {
      try {
        return transaction.get();
      } catch (ConcurrencyFailureException failure) {
        if (tries == MAX_DEADLOCKS
            || !(failure.getCause() instanceof SQLException cause
                && DEADLOCK_STATES.contains(String.valueOf(cause.getSQLState())))) {
          throw failure;
        }
      }
    }
  }

  private @Nullable ConnectionHolder boundHolder() {
    return (ConnectionHolder) TransactionSynchronizationManager.getResource(dataSource);
  }

  /**
   * A {@code JdbcTemplate} binds a connection to the thread in any transaction, even one that will
   * never commit it. The JDBC manager marks its own, and JPA's and Hibernate's bind a kind of
   * handle that {@code JdbcTemplate} does not.
   */
  private boolean isOwnedByTransaction(ConnectionHolder holder) {
    return probe.isInTransaction()
        || (holder.getConnectionHandle() != null
            && !(holder.getConnectionHandle() instanceof SimpleConnectionHandle));
  }

  private <T> T onBoundConnection(ConnectionCallback<T> work) {
    Connection connection = DataSourceUtils.getConnection(dataSource);
    try {
      return Sql.translating(
          "the caller's connection", () -> requireNonNull(work.doInConnection(connection)));
    } finally {
      DataSourceUtils.releaseConnection(connection, dataSource);
    }
  }

  private Sql joinedSql(Connection connection) {
    return new Sql(
        connection,
        database.dialect(),
        statement -> DataSourceUtils.applyTransactionTimeout(statement, dataSource),
        onJoinedWrite);
  }

  /** Reads the JDBC manager's mark, which only such a manager can see. It starts no transaction. */
  @SuppressWarnings("serial")
  private static final class JdbcTransactionProbe extends DataSourceTransactionManager {
    JdbcTransactionProbe(DataSource dataSource) {
      super(dataSource);
    }

    boolean isInTransaction() {
      return isExistingTransaction(doGetTransaction());
    }
  }
}
