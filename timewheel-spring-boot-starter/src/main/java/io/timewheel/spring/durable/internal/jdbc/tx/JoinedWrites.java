package io.timewheel.spring.durable.internal.jdbc.tx;

import io.timewheel.spring.durable.internal.jdbc.Database;
import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.core.PriorityOrdered;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.support.TransactionSynchronization;

/** Sees the writes that joined one transaction through to its end, and knows when that has come. */
final class JoinedWrites implements TransactionSynchronization, PriorityOrdered {
  private final List<Runnable> afterCommit = new ArrayList<>();

  /** Null until a write has joined. */
  private @Nullable Database database;

  private final boolean connectionOutlivesCommit;
  private boolean over;

  /** For a JDBC or JPA transaction. */
  JoinedWrites() {
    this(/* connectionOutlivesCommit= */ true);
  }

  private JoinedWrites(boolean connectionOutlivesCommit) {
    this.connectionOutlivesCommit = connectionOutlivesCommit;
  }

  /** A pool may close the connection of a JTA transaction as it commits. */
  static JoinedWrites ofJtaTransaction() {
    return new JoinedWrites(/* connectionOutlivesCommit= */ false);
  }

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
  public void afterCommit() {
    over = true;
    awaitLateWrite();
    afterCommit.forEach(Runnable::run);
  }

  @Override
  public void afterCompletion(int status) {
    over = true;
    afterCommit.clear();
  }

  private void awaitLateWrite() {
    Database written = database;
    if (written == null || !written.dialect().writesLate()) {
      return;
    }
    DataSource dataSource = written.dataSource();
    Sql.translating(
        "after the commit",
        () -> {
          Connection connection =
              connectionOutlivesCommit
                  ? DataSourceUtils.getConnection(dataSource)
                  : dataSource.getConnection();
          try {
            // With no timeout, since the transaction's may have passed.
            written.dialect().afterCommit(written.sql(connection, statement -> {}));
            return true;
          } finally {
            DataSourceUtils.releaseConnection(connection, dataSource);
          }
        });
  }
}
