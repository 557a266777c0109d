package io.timewheel.spring.durable.internal.jdbc;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.core.PriorityOrdered;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionSynchronization;

/** Sees the writes that joined one transaction through to its end, and knows when that has come. */
final class JoinedWrites implements TransactionSynchronization, PriorityOrdered {
  private final List<Runnable> afterCommit = new ArrayList<>();

  /** Null until a write has joined. */
  private @Nullable Database database;

  private boolean over;

  void add(Database written, Runnable step) {
    database = written;
    afterCommit.add(step);
  }

  /** Whether the transaction has been committed or rolled back. */
  boolean isOver() {
    return over;
  }

  /** First, so that no callback of the application's finds the transaction unfinished. */
  @Override
  public int getOrder() {
    return Ordered.HIGHEST_PRECEDENCE;
  }

  @Override
  public void beforeCommit(boolean readOnly) {
    ifWritesLate(Dialect::beforeCommit);
  }

  @Override
  public void afterCommit() {
    over = true;
    ifWritesLate(Dialect::afterCommit);
    afterCommit.forEach(Runnable::run);
  }

  @Override
  public void afterCompletion(int status) {
    over = true;
    afterCommit.clear();
  }

  private void ifWritesLate(BiConsumer<Dialect, Sql> step) {
    Database written = database;
    if (written != null && written.dialect().writesLate()) {
      ConnectionCallback<Boolean> work =
          connection -> {
            step.accept(written.dialect(), new Sql(connection, written.dialect(), statement -> {}));
            return true;
          };
      new JdbcTemplate(written.dataSource()).execute(work);
    }
  }
}
