package io.timewheel.spring.durable.internal.jdbc;

import io.timewheel.spring.durable.internal.ClaimStore;
import io.timewheel.spring.durable.internal.Due;
import io.timewheel.spring.durable.internal.OwnThreads;
import io.timewheel.spring.durable.internal.Sighting;
import io.timewheel.spring.durable.internal.TimerId;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;

/** Claims and heartbeats in SQL. */
final class JdbcClaimStore implements ClaimStore {
  private final Dialect dialect;
  private final KeptConnection connection;

  JdbcClaimStore(Database database, OwnThreads threads) {
    this.dialect = database.dialect();
    this.connection = new KeptConnection(database, threads);
  }

  @Override
  public <T> T inTransaction(Function<Transaction, T> work) {
    return connection.use(
        own -> {
          Sql sql = own.sql(dialect::limitWait);
          ClaimTransaction transaction = new ClaimTransaction(sql);
          T result = own.inTransaction(unused -> work.apply(transaction));
          // A crash counts only against claims that survive it. A lost outcome only repeats a run.
          if (transaction.hasClaimed()) {
            dialect.afterCommit(sql);
          }
          return result;
        });
  }

  @Override
  public List<Due> dueBy(Collection<String> handled, Instant horizon, int limit) {
    return run(sql -> new ClaimTransaction(sql).dueBy(handled, horizon, limit));
  }

  @Override
  public void beat(String instance, long beats) {
    run(
        sql ->
            sql.update(
                        "update " + Tables.INSTANCES + " set beats = ? where id = ?",
                        beats,
                        instance)
                    > 0
                || sql.update(
                        "insert into " + Tables.INSTANCES + " (id, beats) values (?, ?)",
                        instance,
                        beats)
                    > 0);
  }

  @Override
  public void forget(String instance, long beats) {
    run(
        sql ->
            sql.update(
                "delete from " + Tables.INSTANCES + " where id = ? and beats = ?",
                instance,
                beats));
  }

  @Override
  public List<Sighting> sightings() {
    return run(
        sql ->
            sql.query(
                "select claimed_by, (select beats from "
                    + Tables.INSTANCES
                    + " where id = claimed_by), name, timer_key from "
                    + dialect.timersByStatus()
                    + " where status in ('running', 'moved', 'cancelled') and claimed_by is not null union all select id, beats, null, null from "
                    + Tables.INSTANCES,
                (row, index) -> {
                  String name = row.getString(3);
                  return new Sighting(
                      row.getString(1),
                      row.getLong(2),
                      name == null ? null : new TimerId(name, dialect.readKey(row, 4)));
                }));
  }

  @Override
  public void keepConnection() {
    connection.keep();
  }

  @Override
  public void returnConnection() {
    connection.stopKeeping();
  }

  @Override
  public boolean isShutOut() {
    return connection.isShutOut();
  }

  @Override
  public void close() {
    connection.close();
  }

  private <T> T run(Function<Sql, T> statements) {
    return connection.use(own -> statements.apply(own.sql(dialect::limitWait)));
  }
}
