package io.timewheel.spring.durable;

import static java.util.Objects.requireNonNull;

import java.sql.PreparedStatement;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import javax.sql.DataSource;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.Assert;

/** Runs statements so that a write either joins the caller's transaction or is committed. */
final class Sql {
  final JdbcTemplate jdbc;
  private final Object transactionKey;

  Sql(DataSource dataSource) {
    this.jdbc = new JdbcTemplate(dataSource);
    this.transactionKey =
        dataSource instanceof TransactionAwareDataSourceProxy proxy
            ? requireNonNull(proxy.getTargetDataSource())
            : dataSource;
  }

  /** Returns whether any row changed. */
  boolean changes(String statement, Object... arguments) {
    return update(statement, arguments) > 0;
  }

  int update(String statement, Object... arguments) {
    boolean inTransaction = TransactionSynchronizationManager.isActualTransactionActive();
    boolean joins = TransactionSynchronizationManager.hasResource(transactionKey);
    ConnectionCallback<Integer> write =
        connection -> {
          boolean needsCommit = !connection.getAutoCommit() && !(inTransaction && joins);
          Assert.state(
              !(needsCommit && inTransaction),
              "The current transaction is not on the DataSource of the durable timers, so nothing would commit this change");
          try (PreparedStatement prepared = connection.prepareStatement(statement)) {
            for (int i = 0; i < arguments.length; i++) {
              prepared.setObject(
                  i + 1, arguments[i] instanceof Instant time ? utc(time) : arguments[i]);
            }
            int rows = prepared.executeUpdate();
            if (needsCommit) {
              connection.commit();
            }
            return rows;
          }
        };
    return requireNonNull(jdbc.execute(write));
  }

  /** Rounds up to the column's microseconds, so that a timer cannot become early. */
  static OffsetDateTime utc(Instant time) {
    return time.plusNanos(999).truncatedTo(ChronoUnit.MICROS).atOffset(ZoneOffset.UTC);
  }
}
