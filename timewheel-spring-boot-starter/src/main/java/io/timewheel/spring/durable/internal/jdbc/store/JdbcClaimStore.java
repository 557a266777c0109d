package io.timewheel.spring.durable.internal.jdbc.store;

import io.timewheel.spring.durable.internal.jdbc.Database;
import io.timewheel.spring.durable.internal.jdbc.OwnConnection;
import io.timewheel.spring.durable.internal.jdbc.PoolState;
import io.timewheel.spring.durable.internal.model.ClaimStore;
import io.timewheel.spring.durable.internal.model.Rows;
import io.timewheel.spring.durable.internal.model.TimerId;
import io.timewheel.spring.durable.internal.model.Transactions;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;

/** Delivery's statements, on a {@link KeptConnection}. */
final class JdbcClaimStore implements ClaimStore {
  private final Database database;
  private final KeptConnection connection;

  JdbcClaimStore(Database database) {
    this.database = database;
    this.connection = new KeptConnection(database);
  }

  @Override
  public <T> T inTransaction(Function<Rows, T> work) {
    return connection.use(own -> commit(own, work));
  }

  @Override
  public void onceLocked(TimerId id, Consumer<Transactions> work) {
    // Once we have the lock, the whole pool may be waiting for it. So a round that is under way
    // must not need the pool, and neither must the heartbeat for what the work claims.
    if (!PoolState.hasAtMost(2, database.dataSource())) {
      connection.holdDuring(() -> waitApart(id, work));
    }
  }

  @Override
  public <T> T run(Function<Rows, T> work) {
    return connection.use(own -> own.run(sql -> work.apply(new SqlRows(sql))));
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

  private void waitApart(TimerId id, Consumer<Transactions> work) {
    try (OwnConnection own = database.connect()) {
      own.limitWaits();
      own.begin(sql -> sql.dialect.awaitLock(sql, id));
      work.accept(
          new Transactions() {
            @Override
            public <T> T inTransaction(Function<Rows, T> rest) {
              return commit(own, rest);
            }
          });
    }
  }

  private static <T> T commit(OwnConnection own, Function<Rows, T> work) {
    var claimed = new AtomicBoolean();
    T result =
        own.inTransaction(
            sql -> {
              sql.dialect.beginDelivery(sql);
              SqlRows rows = new SqlRows(sql);
              T value = work.apply(rows);
              claimed.set(rows.claims().hasClaimed());
              return value;
            });
    // A crash counts only against claims that survive it. A lost ending only repeats a run.
    if (claimed.get()) {
      own.sql().dialect.afterCommit(own.sql());
    }
    return result;
  }
}
