package io.timewheel.spring.durable.internal.jdbc.dialect;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.model.Arming;
import io.timewheel.spring.durable.internal.model.TimerId;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.LogFactory;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.QueryTimeoutException;

/**
 * H2. It acknowledges a commit up to half a second before it writes it, so ours are followed by a
 * checkpoint. Its setting for writing at once would also switch off its compaction.
 */
public final class H2Dialect implements Dialect {

  private final boolean inFile;
  private final AtomicLong checkpoints = new AtomicLong();

  H2Dialect(String url) {
    this.inFile = !url.contains(":mem:") && !url.contains("/mem:");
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
    for (int race = 0; race < MAX_RACES; race++) {
      if (sql.update(
                  move,
                  timer.dueAt(),
                  timer.payload(),
                  timer.payload(),
                  timer.traceContext(),
                  timer.id())
              > 0
          || insertUnlessTaken(sql, Tables.INSERT, timer)) {
        return;
      }
    }
    throw new ConcurrencyFailureException(
        "Other transactions keep changing a durable timer of " + timer.id().name());
  }

  /**
   * Looks first. Once a statement of a transaction has failed, whoever waits for its locks spins,
   * and with no time limit.
   */
  @Override
  public boolean insertIfAbsent(Sql sql, Arming timer) {
    return sql.query(
                "select 1 from " + Tables.TIMERS + Tables.BY_ID, (row, index) -> true, timer.id())
            .isEmpty()
        && Dialect.super.insertIfAbsent(sql, timer);
  }

  @Override
  public void awaitLock(Sql sql, TimerId id) {
    sql.query(Tables.LOCK + " wait " + MAX_WAIT_SECONDS, (row, index) -> true, id);
  }

  /** H2 uses an index for an order only if that starts with the index's first column. */
  @Override
  public String queueOrder() {
    return " order by status, name, due_at";
  }

  @Override
  public boolean writesLate() {
    return inFile;
  }

  @Override
  public void afterCommit(Sql sql) {
    checkpoint(sql);
  }

  @Override
  public void checkUsable(Sql sql) {
    try {
      checkpoint(sql);
    } catch (DataAccessException refused) {
      throw new IllegalStateException(
          "Durable timers need an H2 user with admin rights, to run CHECKPOINT: H2 acknowledges a commit before it writes it",
          refused);
    }
  }

  /**
   * The turn is a row that the transaction has inserted. It stays locked although it is deleted.
   */
  @Override
  public void takeTurnToChangeTables(Sql sql) {
    sql.execute(
        "create table if not exists "
            + Tables.INSTANCES
            + " (id varchar(36) primary key, beats bigint not null)");
    awaitTurn(sql);
    sql.update("delete from " + Tables.INSTANCES + " where id = 'upgrade'");
  }

  @Override
  public boolean holdsTurnApart() {
    return true;
  }

  /** How many checkpoints this instance has made. Each adds a chunk to the file. */
  public long checkpoints() {
    return checkpoints.get();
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

  private void checkpoint(Sql sql) {
    if (!inFile) {
      return;
    }
    // H2 would swallow the interrupt, and not wait for its write.
    boolean interrupted = Thread.interrupted();
    try {
      checkpoints.incrementAndGet();
      sql.execute("checkpoint");
      Sql.translating(
          "checkpoint",
          () -> {
            EmbeddedH2.finishCheckpoint(sql.connection);
            return true;
          });
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
