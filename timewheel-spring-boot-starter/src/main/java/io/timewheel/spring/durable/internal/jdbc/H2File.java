package io.timewheel.spring.durable.internal.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Gets commits into H2's file. H2 acknowledges a commit before it writes it, and its setting for
 * writing at once would also switch off its compaction.
 *
 * <p>A checkpoint is not enough. If H2's background writer has taken the commit, the checkpoint
 * finds nothing to do, and returns while the write is under way. One that does write waits for all
 * earlier writes too. The background writer starts only when the write delay has passed since the
 * last write began, so a checkpoint that ends within that time did the writing itself.
 */
final class H2File {
  /** A slow disk may never be in time. The background writer is unlikely to take all of these. */
  private static final int MOST_TRIES = 4;

  private final AtomicLong checkpoints = new AtomicLong();
  private volatile long writeDelayNanos;

  /** A write that began at or after this time is over, and so are all before it. */
  private volatile long writtenAtNanos;

  static long setting(Sql sql, String name) {
    return sql.query(
            "select setting_value from information_schema.settings where setting_name = ?",
            (row, index) -> row.getLong(1),
            name)
        .get(0);
  }

  /** Gives the next checkpoint something to write. Waits for no lock, and leaves nothing behind. */
  static void touch(Sql sql) {
    String id = UUID.randomUUID().toString();
    sql.update("insert into " + Tables.INSTANCES + " (id, beats) values (?, 0)", id);
    sql.update("delete from " + Tables.INSTANCES + " where id = ?", id);
  }

  /** Throws if the user may not make checkpoints. */
  void open(Sql sql) {
    checkpoint(sql);
    writeDelayNanos = MILLISECONDS.toNanos(setting(sql, "WRITE_DELAY"));
    writtenAtNanos = System.nanoTime() - writeDelayNanos;
  }

  /** Returns once all that has been committed is in the file. */
  void awaitWrite(Sql sql) {
    long delay = writeDelayNanos;
    if (delay <= 0) {
      checkpoint(sql); // There is no background writer.
      return;
    }
    long lastWrite = writtenAtNanos;
    if (System.nanoTime() - lastWrite < delay / 2) {
      checkpoint(sql);
      if (System.nanoTime() - lastWrite < delay) {
        return;
      }
    }
    for (int tries = 0; tries < MOST_TRIES; tries++) {
      long start = System.nanoTime();
      touch(sql);
      checkpoint(sql);
      if (System.nanoTime() - lastWrite < delay) {
        writtenAtNanos = start;
        return;
      }
      lastWrite = start;
    }
  }

  /** How many checkpoints this instance has made. Each adds a chunk to the file. */
  long checkpoints() {
    return checkpoints.get();
  }

  private void checkpoint(Sql sql) {
    checkpoints.incrementAndGet();
    sql.execute("checkpoint");
  }
}
