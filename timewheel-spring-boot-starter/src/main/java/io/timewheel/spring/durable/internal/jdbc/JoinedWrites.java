package io.timewheel.spring.durable.internal.jdbc;

import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.springframework.core.Ordered;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;

/**
 * Sees the writes that joined one transaction through to its end.
 *
 * <p>Code that runs in an after-commit callback, and any {@code @Transactional} method that it
 * calls, still finds the finished transaction bound to the thread, and joins it. Spring will not
 * commit that again and offers no way to ask whether it is over. So writes that come from such a
 * callback are committed here, when Spring reports success. If they were in a new transaction after
 * all, that has just been committed, and a second commit does nothing.
 */
final class JoinedWrites implements TransactionSynchronization {
  private static final Set<String> COMPLETION_CALLBACKS =
      Set.of("invokeAfterCommit", "invokeAfterCompletion");

  private final Database database;
  private final boolean fromCallback;
  private final List<Runnable> afterCommit = new ArrayList<>();
  private boolean finished;

  private JoinedWrites(Database database, boolean fromCallback) {
    this.database = database;
    this.fromCallback = fromCallback;
  }

  static JoinedWrites inCurrentTransaction(Database database) {
    if (TransactionSynchronizationManager.getResource(database) instanceof JoinedWrites known) {
      return known;
    }
    JoinedWrites writes = new JoinedWrites(database, isInCompletionCallback());
    TransactionSynchronizationManager.registerSynchronization(writes);
    writes.resume();
    return writes;
  }

  void afterCommit(Runnable step) {
    afterCommit.add(step);
  }

  @Override
  public void afterCommit() {
    suspend();
    finished = true;
    if (fromCallback || database.dialect().writesLate()) {
      onConnection(
          connection -> {
            if (fromCallback && !connection.getAutoCommit()) {
              connection.commit();
            }
            database.dialect().afterCommit(sql(connection));
            return true;
          });
    }
    afterCommit.forEach(Runnable::run);
  }

  /** First, so that no callback of the application's finds these writes unfinished. */
  @Override
  public int getOrder() {
    return Ordered.HIGHEST_PRECEDENCE;
  }

  @Override
  public void suspend() {
    if (TransactionSynchronizationManager.getResource(database) == this) {
      TransactionSynchronizationManager.unbindResource(database);
    }
  }

  @Override
  public void resume() {
    if (!finished) {
      TransactionSynchronizationManager.bindResource(database, this);
    }
  }

  @Override
  public void beforeCommit(boolean readOnly) {
    if (database.dialect().writesLate()) {
      onConnection(
          connection -> {
            database.dialect().beforeCommit(sql(connection));
            return true;
          });
    }
  }

  /** This is the only callback for writes that joined during the round of after-commit ones. */
  @Override
  public void afterCompletion(int status) {
    suspend();
    if (status == STATUS_COMMITTED && !finished) {
      afterCommit();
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

  private Sql sql(Connection connection) {
    return new Sql(connection, database.dialect(), statement -> {});
  }

  private void onConnection(ConnectionCallback<Boolean> work) {
    new JdbcTemplate(database.dataSource()).execute(work);
  }
}
