package io.timewheel.spring.durable.internal.jdbc.store;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.jdbc.Database;
import io.timewheel.spring.durable.internal.jdbc.OwnConnection;
import io.timewheel.spring.durable.internal.jdbc.dialect.H2Dialect;
import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import io.timewheel.spring.durable.internal.jdbc.dialect.Tables;
import io.timewheel.spring.durable.internal.model.OwnThreads;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.dao.DataAccessException;

/**
 * Gets H2 to shrink its file after a busy spell.
 *
 * <p>H2 keeps each written chunk for its retention time, 45 s by default. Its housekeeping stops at
 * the first idle round that gains nothing, which comes well before that, and only a burst of writes
 * starts it again. So a few small bursts are made after the chunks have expired.
 *
 * <p>It cuts off the empty end of the file only when it has a hole to close. A burst would fill the
 * holes left by one of its own size, so each is smaller than the last.
 */
final class H2Compaction {
  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  /** Fewer checkpoints than this leave only a megabyte or two behind. */
  private static final int CHECKPOINTS_WORTH_IT = 100;

  /** H2 counts up to ten writes between two of its rounds as idle. */
  private static final int WRITES_IN_LAST_BURST = 20;

  private static final int FEWER_IN_EACH_BURST = 3;

  private static final int TICKS_IN_RETENTION_TIME = 3;
  private static final int BURSTS_AFTER_A_SPELL = 3 * TICKS_IN_RETENTION_TIME;

  /** For a file that is still mostly empty after those. It may be set never to compact. */
  private static final int MOST_REPEATS = 3;

  private static final int MOSTLY_EMPTY_PERCENT = 25;

  private final Database database;
  private final H2Dialect dialect;
  private final ScheduledExecutorService thread;
  private long checkpointsSeen;
  private int burstsLeft;
  private int repeatsLeft;

  private H2Compaction(Database database, H2Dialect dialect, OwnThreads threads) {
    this.database = database;
    this.dialect = dialect;
    this.thread = Executors.newSingleThreadScheduledExecutor(threads.daemonsNamed("h2-compaction"));
  }

  static H2Compaction start(Database database, H2Dialect dialect, OwnThreads threads) {
    long tickMillis = Math.max(500, setting(database, "RETENTION_TIME") / TICKS_IN_RETENTION_TIME);
    H2Compaction compaction = new H2Compaction(database, dialect, threads);
    var unused =
        compaction.thread.scheduleWithFixedDelay(
            compaction::tick, tickMillis, tickMillis, MILLISECONDS);
    return compaction;
  }

  /** Does not interrupt, since that would close the file. */
  void stop() {
    thread.shutdown();
  }

  private static long setting(Database database, String name) {
    try (OwnConnection connection = database.connect()) {
      return connection
          .sql()
          .query(
              "select setting_value from information_schema.settings where setting_name = ?",
              (row, index) -> row.getLong(1),
              name)
          .get(0);
    }
  }

  private void tick() {
    if (dialect.checkpoints() - checkpointsSeen >= CHECKPOINTS_WORTH_IT) {
      checkpointsSeen = dialect.checkpoints();
      burstsLeft = BURSTS_AFTER_A_SPELL;
      repeatsLeft = MOST_REPEATS;
    } else if (burstsLeft > 0) {
      burstsLeft--;
      try {
        burst(WRITES_IN_LAST_BURST + FEWER_IN_EACH_BURST * burstsLeft);
        if (burstsLeft == 0
            && repeatsLeft > 0
            && setting(database, "info.FILL_RATE") < MOSTLY_EMPTY_PERCENT) {
          repeatsLeft--;
          burstsLeft = BURSTS_AFTER_A_SPELL;
        }
      } catch (DataAccessException failure) {
        logger.debug("Cannot prompt H2 to compact its file", failure);
      }
    }
  }

  private void burst(int writes) {
    String id = UUID.randomUUID().toString();
    try (OwnConnection connection = database.connect()) {
      Sql sql = connection.sql();
      for (int write = 0; write < writes; write++) {
        sql.update(
            "merge into " + Tables.INSTANCES + " (id, beats) key (id) values (?, ?)", id, write);
        sql.execute("checkpoint");
      }
      sql.update("delete from " + Tables.INSTANCES + " where id = ?", id);
    }
  }
}
