package io.timewheel.spring.durable.internal.jdbc;

import static java.util.Objects.requireNonNullElseGet;

import io.timewheel.spring.durable.internal.TimerId;
import io.timewheel.spring.durable.internal.TimerState;
import java.sql.Connection;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Function;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Chooses the way to read in a caller's transaction, so that other timers are not held up. */
final class CallerReads {
  private final Database database;
  private final TransactionWatch watch;

  /** By the holder of the transaction's connection. Kept only where reads can lock. */
  private final Map<Object, Set<TimerId>> written =
      Collections.synchronizedMap(new WeakHashMap<>());

  CallerReads(Database database, TransactionWatch watch) {
    this.database = database;
    this.watch = watch;
  }

  /** A plain read of a missing timer could lock the gap around it, and so the keys of others. */
  Optional<TimerState> find(Sql sql, TimerId id) {
    if (!locksWhatItReads(sql)) {
      return new SqlReads(sql).find(id);
    }
    if (!TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
      return Optional.ofNullable(sql.dialect.lock(sql, id));
    }
    return database.hasBypass()
        ? lend(other -> new SqlReads(other.sql()).find(id))
        : new SqlReads(sql).find(id);
  }

  /** With no way round the pool, callers that hold all of it would wait for each other for ever. */
  RangeReads through(Sql sql) {
    if (!locksWhatItReads(sql) || !database.hasBypass()) {
      return new SqlReads(sql);
    }
    Object holder = boundHolder();
    JoinedWrites transaction = watch.writesOf(holder);
    boolean over = transaction != null && transaction.isOver();
    return new UnlockedReads(this::lend, over ? Set.of() : written.getOrDefault(holder, Set.of()));
  }

  /** Is told of each timer that a statement in the caller's transaction changes. */
  void noteWrite(TimerId id) {
    if (database.dialect().locksSerializableReads()) {
      written.computeIfAbsent(boundHolder(), first -> new HashSet<>()).add(id);
    }
  }

  private static boolean locksWhatItReads(Sql sql) {
    return sql.dialect.locksSerializableReads()
        && sql.isolation() == Connection.TRANSACTION_SERIALIZABLE;
  }

  private <T> T lend(Function<OwnConnection, T> work) {
    return watch.outsideJta(
        () -> {
          try (OwnConnection other =
              database.poolMayBeFull() ? database.connectBesidePool() : database.connect()) {
            other.failAfter(CallerTransactions.MAX_READ_SILENCE);
            return work.apply(other);
          }
        });
  }

  /** With none bound, the key is one that nothing else holds, and so is soon forgotten. */
  private Object boundHolder() {
    return requireNonNullElseGet(
        TransactionSynchronizationManager.getResource(database.dataSource()), Object::new);
  }
}
