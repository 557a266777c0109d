package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.Arming;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.dao.QueryTimeoutException;

/** H2, in a file or in memory. */
final class H2Dialect implements Dialect {

  /** Null in memory. */
  final @Nullable H2File file;

  H2Dialect(String url) {
    this.file = url.contains(":mem:") || url.contains("/mem:") ? null : new H2File();
  }

  @Override
  public String scriptSuffix() {
    return "h2";
  }

  @Override
  public void put(Sql sql, Arming timer) {
    String move =
        "update "
            + Tables.TIMERS
            + " set due_at = ?, payload = "
            + Tables.payloadUnlessOfSeries("cast(? as bytea)", "stringtoutf8('null')")
            + ", trace_context = ?, "
            + Tables.MOVE
            + Tables.BY_ID;
    for (int race = 0; race < TimerWrites.MAX_RACES; race++) {
      if (sql.update(
                  move,
                  timer.dueAt(),
                  timer.payload(),
                  timer.payload(),
                  timer.traceContext(),
                  timer.id())
              > 0
          || insertIfAbsent(sql, timer)) {
        return;
      }
    }
    throw new ConcurrencyFailureException(
        "Other transactions keep changing a durable timer of " + timer.id().name());
  }

  @Override
  public boolean insertIfAbsent(Sql sql, Arming timer) {
    try {
      return sql.update(Tables.INSERT, timer) > 0;
    } catch (DuplicateKeyException present) {
      return false;
    }
  }

  /** H2 uses an index for an order only if that starts with the index's first column. */
  @Override
  public String queueOrder() {
    return " order by status, name, due_at";
  }

  @Override
  public boolean writesLate() {
    return file != null;
  }

  @Override
  public void afterCommit(Sql sql) {
    if (file != null) {
      file.awaitWrite(sql);
    }
  }

  @Override
  public void checkUsable(Sql sql) {
    try {
      if (file != null) {
        file.open(sql);
      }
    } catch (DataAccessException refused) {
      throw new IllegalStateException(
          "Durable timers need an H2 user with admin rights, to run CHECKPOINT: H2 acknowledges a commit before it writes it",
          refused);
    }
  }

  /**
   * H2 commits at each change to a table, so the turn is held by a second connection, as a row that
   * it inserts and has not committed.
   */
  @Override
  public void upgrade(OwnConnection connection, Database database, Runnable script) {
    connection
        .sql()
        .execute(
            "create table if not exists "
                + Tables.INSTANCES
                + " (id varchar(36) primary key, beats bigint not null)");
    try (OwnConnection turn = database.connect()) {
      turn.inTransaction(
          sql -> {
            awaitTurn(sql);
            script.run();
            return sql.update("delete from " + Tables.INSTANCES + " where id = 'upgrade'");
          });
    }
  }

  /** Each try waits for as long as the connection's lock timeout allows. */
  private static void awaitTurn(Sql sql) {
    while (true) {
      try {
        sql.update("insert into " + Tables.INSTANCES + " (id, beats) values ('upgrade', 0)");
        return;
      } catch (QueryTimeoutException stillTaken) {
        LogFactory.getLog(DurableTimers.class)
            .info("Waiting for another instance to upgrade the durable timers");
      }
    }
  }
}
