package io.timewheel.spring.durable.internal.jdbc.tx;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.durable.internal.jdbc.Database;
import io.timewheel.spring.durable.internal.jdbc.OwnConnection;
import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.InvalidDataAccessApiUsageException;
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
public final class CallerTransactions {
  /** A transaction of our own can be the victim of a deadlock, and is then safe to repeat. */
  private static final int MAX_DEADLOCKS = 5;

  private static final Set<String> DEADLOCK_STATES = Set.of("40001", "40P01");

  /** Counting a large table is slow, but must not wait for ever on a connection that is gone. */
  private static final Duration MAX_READ_SILENCE = Duration.ofMinutes(1);

  private static final Set<String> COMPLETION_CALLBACKS =
      Set.of("invokeAfterCommit", "invokeAfterCompletion");

  private final Database database;
  private final DataSource dataSource;
  private final JdbcTransactionProbe probe;
  private final TransactionWatch watch;

  /** By the holder of the connection that the first write bound to a JTA transaction. */
  private final Map<ConnectionHolder, JoinedWrites> jtaWrites =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** Only keeps its arguments. */
  public CallerTransactions(Database database, TransactionWatch watch) {
    this.watch = watch;

    this.database = database;
    this.dataSource = database.dataSource();
    this.probe = new JdbcTransactionProbe(dataSource);
  }

  /** Works on the connection of the caller's transaction, or else with no transaction. */
  public <T> T read(Function<Sql, T> work) {
    if (boundHolder() != null || watch.currentJta() != null) {
      return onBoundConnection(connection -> work.apply(joinedSql(connection)));
    }
    try (OwnConnection own = database.connect()) {
      own.failAfter(MAX_READ_SILENCE);
      return work.apply(own.sql());
    }
  }

  /** Joins or commits, and otherwise throws. */
  public <T> T write(Write<T> write) {
    JtaTransactions jta = jtaInCharge();
    if (jta != null) {
      jta.checkCanCommit();
      return onBoundConnection(
          connection ->
              isEnlisted(connection)
                  ? joinJta(jta, connection, write)
                  : commitOnBound(connection, write));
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
      return onBoundConnection(connection -> commitOnBound(connection, write));
    }
    if (holder != null && watched != null) {
      return join(holder, watched, write);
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
        return join(holder, writes, write);
      }
    } else {
      Assert.state(
          !open || database.autoCommits(),
          "The current transaction is not on the DataSource of the durable timers, so nothing would commit this change");
    }
    return commit(database.connect(), write);
  }

  /** Commits whatever becomes of the caller's transaction. */
  public <T> T writeApart(Write<T> write) {
    return watch.outsideJta(() -> commit(database.connect(), write));
  }

  /** For manual time. Unlike a write, it also joins a transaction that is marked for rollback. */
  public <T> T joinOrCommit(Function<Sql, T> work) {
    Write<T> write = new Write<>(work, () -> {}, /* isOneStatement= */ false);
    if (jtaInCharge() != null) {
      return onBoundConnection(
          connection ->
              isEnlisted(connection)
                  ? work.apply(joinedSql(connection))
                  : commitOnBound(connection, write));
    }
    ConnectionHolder holder = boundHolder();
    return holder != null && isOwnedByTransaction(holder)
        ? onBoundConnection(connection -> work.apply(joinedSql(connection)))
        : commit(database.connect(), write);
  }

  /**
   * Whether the innermost transaction is one that has bound a connection of the timers, and may
   * write.
   */
  public boolean isInWritableTransaction() {
    ConnectionHolder holder = boundHolder();
    JoinedWrites watched = holder == null ? null : watch.writesOf(holder);
    return watched != null
        && !watched.isOver()
        && !TransactionSynchronizationManager.isCurrentTransactionReadOnly()
        && TransactionSynchronizationManager.isSynchronizationActive()
        && TransactionSynchronizationManager.getSynchronizations().contains(watched);
  }

  private <T> T join(ConnectionHolder holder, JoinedWrites writes, Write<T> write) {
    Assert.state(
        !holder.isRollbackOnly(),
        "The current transaction is marked for rollback, so nothing would commit this change");
    checkNotReadOnly(
        TransactionSynchronizationManager.isSynchronizationActive()
            && TransactionSynchronizationManager.getSynchronizations().contains(writes));
    T result = onBoundConnection(connection -> write.work().apply(joinedSql(connection)));
    writes.add(database, write.afterCommit());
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

  private <T> T joinJta(JtaTransactions jta, Connection enlisted, Write<T> write) {
    ConnectionHolder holder = boundHolder();
    Assert.state(
        holder != null && TransactionSynchronizationManager.isSynchronizationActive(),
        "Durable timers need Spring's transaction synchronization in a JTA transaction. Make the call in a @Transactional method");
    T result = write.work().apply(joinedSql(jta.withoutSavepoints(enlisted)));
    jta.checkCanCommit(); // It may have timed out meanwhile.
    JoinedWrites writes =
        jtaWrites.computeIfAbsent(holder, first -> JoinedWrites.ofJtaTransaction());
    TransactionSynchronizationManager.registerSynchronization(writes); // A repeat is ignored.
    writes.add(database, write.afterCommit());
    return result;
  }

  /** The thread's mark is that of its innermost transaction, which may be on another database. */
  private static void checkNotReadOnly(boolean innermost) {
    if (innermost && TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
      throw new InvalidDataAccessApiUsageException(
          "The current transaction is read-only, so it cannot change durable timers");
    }
  }

  /**
   * The connection of a read-only transaction that is over may be a replica's. If it is not, it has
   * yet to be made writable again.
   */
  private <T> T commitOnBound(Connection connection, Write<T> write) throws SQLException {
    if (!TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
      return commit(OwnConnection.adopt(connection, database, /* borrowed= */ false), write);
    }
    if (!database.url().equals(connection.getMetaData().getURL())) {
      return writeApart(write);
    }
    boolean readOnly = connection.isReadOnly();
    try (OwnConnection committing =
        OwnConnection.adopt(connection, database, /* borrowed= */ false)) {
      committing.jdbc.setReadOnly(false);
      try {
        return commit(OwnConnection.adopt(connection, database, /* borrowed= */ false), write);
      } finally {
        committing.jdbc.setReadOnly(readOnly);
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

  private <T> T commit(OwnConnection connection, Write<T> write) {
    T result;
    try (connection) {
      result =
          despiteDeadlocks(
              () ->
                  write.isOneStatement()
                      ? connection.run(write.work())
                      : connection.inTransaction(write.work()));
      database.dialect().afterCommit(connection.sql());
    }
    write.afterCommit().run();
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
    return database.sql(
        connection, statement -> DataSourceUtils.applyTransactionTimeout(statement, dataSource));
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
