package io.timewheel.spring.durable.internal.jdbc;

import static java.util.Objects.requireNonNull;

import io.timewheel.spring.durable.DurableTimers;
import io.timewheel.spring.durable.internal.ClaimStore;
import io.timewheel.spring.durable.internal.OwnThreads;
import io.timewheel.spring.durable.internal.Status;
import io.timewheel.spring.durable.internal.TimerId;
import io.timewheel.spring.durable.internal.TimerStore;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.jdbc.EmbeddedDatabaseConnection;
import org.springframework.boot.sql.init.DatabaseInitializationMode;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;

/** The timers in the application's database. The first call that needs the tables opens them. */
public final class JdbcTimerStore implements TimerStore {
  /** Matches the scripts that create and upgrade the tables. */
  public static final String SCRIPTS = "io/timewheel/spring/durable/*.sql";

  private static final Log logger = LogFactory.getLog(DurableTimers.class);

  private final DataSource dataSource;
  private final DatabaseInitializationMode initialization;
  private final OwnThreads threads;
  private volatile @Nullable Opened opened;
  private volatile @Nullable H2Compaction compaction;

  private record Opened(Database database, CallerTransactions transactions) {}

  /** Creates a store without using the database. */
  public JdbcTimerStore(
      DataSource dataSource, DatabaseInitializationMode initialization, OwnThreads threads) {
    // Transactions are bound to the target, and the proxy would hand out the caller's connection.
    this.dataSource =
        dataSource instanceof TransactionAwareDataSourceProxy proxy
            ? requireNonNull(proxy.getTargetDataSource())
            : dataSource;
    this.initialization = initialization;
    this.threads = threads;
  }

  @Override
  public void prepare() {
    try {
      open();
    } catch (RuntimeException unusable) {
      if (initialization == DatabaseInitializationMode.ALWAYS
          || unusable instanceof Schema.UpgradeNeededException) {
        throw unusable;
      }
      logger.debug("Durable timers are not set up", unusable);
    }
  }

  @Override
  public boolean isOpen() {
    return opened != null;
  }

  @Override
  public void put(TimerId id, Instant dueAt, byte[] payload, Runnable afterCommit) {
    // Times are cut to microseconds, which must not make a timer early.
    Instant roundedUp = dueAt.plusNanos(999);
    open()
        .transactions()
        .write(
            sql -> {
              sql.dialect.put(sql, id, roundedUp, payload);
              return true;
            },
            afterCommit);
  }

  @Override
  public boolean cancel(TimerId id) {
    return open()
        .transactions()
        .write(
            sql -> {
              Status status = sql.dialect.lock(sql, id);
              if (status == null) {
                return false;
              }
              if (status.isClaimed()) {
                sql.update(
                    "update " + Tables.TIMERS + " set status = 'cancelled'" + Tables.BY_ID, id);
                return false;
              }
              sql.update("delete from " + Tables.TIMERS + Tables.BY_ID, id);
              return true;
            },
            () -> {});
  }

  @Override
  public boolean retry(TimerId id, Instant dueAt, Runnable afterCommit) {
    return open()
        .transactions()
        .write(
            sql -> {
              if (sql.dialect.lock(sql, id) != Status.PARKED) {
                return false;
              }
              sql.update("update " + Tables.TIMERS + Tables.REVIVE + Tables.BY_ID, dueAt, id);
              return true;
            },
            afterCommit);
  }

  @Override
  public int retryAll(String name, Instant dueAt, Runnable afterCommit) {
    return open().transactions().write(sql -> sql.dialect.retryAll(sql, name, dueAt), afterCommit);
  }

  @Override
  public List<String> parked(String name, int limit) {
    return open()
        .transactions()
        .read(
            sql ->
                sql.query(
                    "select timer_key from "
                        + sql.dialect.timersByStatus()
                        + Tables.PARKED
                        + " order by timer_key limit ?",
                    (row, index) -> sql.dialect.readKey(row, 1),
                    name,
                    limit));
  }

  @Override
  public SortedMap<String, DurableTimers.Counts> counts(Instant now) {
    String query =
        "select name, count(case when status <> 'parked' then 1 end),"
            + " count(case when status in ('waiting', 'suspect') and due_at <= ? then 1 end),"
            + " count(case when status = 'parked' then 1 end) from "
            + Tables.TIMERS
            + " group by name";
    RowMapper<Map.Entry<String, DurableTimers.Counts>> named =
        (row, index) ->
            Map.entry(
                row.getString(1),
                new DurableTimers.Counts(row.getLong(2), row.getLong(3), row.getLong(4)));
    SortedMap<String, DurableTimers.Counts> counts = new TreeMap<>();
    open()
        .transactions()
        .read(sql -> sql.query(query, named, now))
        .forEach(entry -> counts.put(entry.getKey(), entry.getValue()));
    return counts;
  }

  @Override
  public ClaimStore openClaims() {
    return new JdbcClaimStore(open().database());
  }

  @Override
  public void close() {
    H2Compaction running = compaction;
    if (running != null) {
      running.stop();
    }
  }

  private Opened open() {
    Opened known = opened;
    return known != null ? known : openOnce();
  }

  private synchronized Opened openOnce() {
    if (opened != null) {
      return opened;
    }
    Database database = Database.at(dataSource);
    boolean initializes =
        initialization == DatabaseInitializationMode.ALWAYS
            || (initialization == DatabaseInitializationMode.EMBEDDED
                && EmbeddedDatabaseConnection.isEmbedded(dataSource));
    try (OwnConnection connection = database.connect()) {
      Schema schema = new Schema(database, connection);
      if (initializes) {
        schema.initialize();
      } else {
        schema.check();
      }
      database.dialect().checkUsable(connection.sql());
    }
    if (database.dialect() instanceof H2Dialect h2 && h2.writesLate()) {
      compaction = H2Compaction.start(database, h2, threads);
    }
    opened = new Opened(database, new CallerTransactions(database));
    return opened;
  }
}
